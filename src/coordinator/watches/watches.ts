import type { Caller } from "../calls.js";
import { overLimit } from "../limits.js";
import { checkName } from "../names.js";
import { shuttingDown } from "../refusal.js";
import { Feed } from "./feed.js";
import { type Target, Watch, type WatchPeer } from "./watch.js";

/** A coordinator's watches, with one feed for each namespace that has any. */
export class Watches {
  readonly #feeds = new Map<string, Feed>();
  #count = 0;

  constructor(private readonly caller: Caller) {}

  /** Throws a `Refusal`. */
  open(namespace: string, target: Target, peer: WatchPeer): Watch {
    const invalid = target.prefix === "" ? undefined : checkName(target.name ?? target.prefix);
    if (invalid) throw invalid;
    if (this.#count >= this.caller.limits.watches) throw overLimit(this.caller.limits, "watches");
    const feed = this.#feeds.get(namespace) ?? new Feed(this.caller, namespace);
    const watch = new Watch(target, peer, () => {
      // One that waits in its feed takes memory until its turn.
      void served.then(() => this.#count--);
      feed.watches.delete(watch);
      if (feed.watches.size === 0) this.#feeds.delete(namespace);
    });
    this.#count++;
    this.#feeds.set(namespace, feed);
    const served = feed.serve(watch);
    return watch;
  }

  stop(): void {
    for (const feed of this.#feeds.values()) for (const watch of feed.watches) watch.end(shuttingDown());
  }
}
