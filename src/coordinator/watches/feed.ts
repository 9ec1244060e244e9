import type { Answer, Caller } from "../calls.js";
import type { InputOf, LockState, Position, Watched } from "../operations.js";
import { dropped, Refusal } from "../refusal.js";
import { Semaphore } from "../semaphore.js";
import type { Target, Watch } from "./watch.js";

/** The longest that a change goes unnoticed when its hint is lost. */
const READ_INTERVAL_MS = 1_000;
/** A little less, so that each read of an idle log renews every watch. */
const REGISTER_INTERVAL_MS = 900;
const REGISTERED_AT_ONCE = 1_000;
const STARTING_AT_ONCE = 8;
/** About 10 ms of encoding. Then keepalives get a turn of the event loop. */
const DELIVERED_AT_ONCE = 1_000;

type Start = "startWatch" | "snapshot";

/** Follows one namespace's log of changes for all of its watches on this coordinator. */
export class Feed {
  readonly watches = new Set<Watch>();
  readonly #turns: Semaphore;
  /** The calls that wait for their turn, by their input. */
  readonly #unsent = new Map<string, { askers: Watch[]; answer: Promise<unknown> }>();
  #position: Position | undefined;
  /** When the position came, by this process's clock. */
  #readAt = 0;

  constructor(
    private readonly caller: Caller,
    private readonly namespace: string,
  ) {
    this.#turns = new Semaphore(caller.clock, 250, STARTING_AT_ONCE);
  }

  async serve(watch: Watch): Promise<void> {
    this.watches.add(watch);
    try {
      const start = await this.#register(watch);
      for (let cursor = "0", last = false; !last && !watch.ended; await watch.peer.idle()) {
        const page = await this.#ask(watch, "snapshot", { ...watch.target, cursor });
        if (page.at.epoch !== start.epoch) throw interrupted();
        cursor = page.cursor;
        last = cursor === "0";
        watch.page(page.locks, page.at.revision, last);
      }
    } catch (error) {
      watch.end(asRefusal(error));
    }
  }

  /** What the log delivers before this resolves is lost to the watch, and is in the pages that are read after. */
  async #register(watch: Watch): Promise<Position> {
    const maxPrefixes = this.caller.limits.watchedPrefixes;
    const start = await this.#ask(watch, "startWatch", { ...split([watch.target]), maxPrefixes });
    watch.from = start.revision;
    watch.registeredAt = start.now;
    if (!this.#position) void this.#follow({ ...start });
    else if (start.epoch !== this.#position.epoch) throw interrupted();
    return start;
  }

  /**
   * A crowd of new watches waits here. In the namespace's queue it would hold up the reading of the log until every watch
   * had lapsed, and then they would all start again. Watches of one target share a call that has yet to be sent.
   */
  #ask<Name extends Start>(watch: Watch, name: Name, input: InputOf<Name>): Promise<Answer<Name>> {
    const key = JSON.stringify([name, input]);
    // A prefix's page is long, and a crowd that got it at one moment would block the event loop.
    const shares = !("prefix" in input);
    let call = shares ? this.#unsent.get(key) : undefined;
    if (!call) {
      const askers: Watch[] = [];
      const send = () => {
        this.#unsent.delete(key);
        if (askers.every(({ ended }) => ended)) throw dropped();
        return this.caller.call(this.namespace, name, input);
      };
      // Not at once, since the watches that shared the last call all ask in this tick.
      call = { askers, answer: Promise.resolve().then(() => this.#turns.run(send)) };
      if (shares) this.#unsent.set(key, call);
    }
    call.askers.push(watch);
    return call.answer as Promise<Answer<Name>>;
  }

  async #follow(position: Position): Promise<void> {
    this.#position = position;
    this.#readAt = this.caller.clock.now();
    const listener = this.caller.news.listen(this.namespace, "watches");
    try {
      while (this.watches.size > 0) if (!(await this.#advance(position))) await listener.next(READ_INTERVAL_MS);
    } catch (error) {
      for (const watch of this.#registered()) watch.end(asRefusal(error));
    }
    listener.close();
    this.#position = undefined;
  }

  /** Resolves with whether there is more to do at once. */
  async #advance(position: Position): Promise<boolean> {
    const watches = this.#registered();
    const redisNow = position.now + this.caller.clock.now() - this.#readAt;
    const stale = watches.filter(({ registeredAt }) => redisNow - registeredAt >= REGISTER_INTERVAL_MS);
    const renewed = stale.sort((a, b) => a.registeredAt - b.registeredAt).slice(0, REGISTERED_AT_ONCE);
    const { changes, more, now } = await this.caller.call(this.namespace, "follow", {
      after: position,
      registeredAt: watches.reduce((oldest, { registeredAt }) => Math.min(oldest, registeredAt), position.now),
      ...split(renewed.map(({ target }) => target)),
    });
    position.now = now;
    this.#readAt = this.caller.clock.now();
    for (const watch of renewed) watch.registeredAt = now;
    await this.#deliver(changes.map((lock) => ({ lock, revision: ++position.revision })));
    return more || stale.length > renewed.length;
  }

  async #deliver(changes: { lock: LockState; revision: number }[]): Promise<void> {
    if (changes.length === 0) return;
    const byName = new Map<string, typeof changes>();
    for (const change of changes) byName.get(change.lock.name)?.push(change) ?? byName.set(change.lock.name, [change]);
    let delivered = 0;
    for (const watch of this.watches) {
      const { name, prefix } = watch.target;
      const own = name === undefined ? changes.filter(({ lock }) => lock.name.startsWith(prefix)) : byName.get(name);
      if (!own) continue;
      watch.changes(own);
      delivered += own.length;
      if (delivered < DELIVERED_AT_ONCE) continue;
      delivered = 0;
      await new Promise(setImmediate);
    }
  }

  #registered(): Watch[] {
    return [...this.watches].filter(({ registeredAt }) => registeredAt > 0);
  }
}

function split(targets: Target[]): Watched {
  return {
    names: [...new Set(targets.flatMap(({ name }) => name ?? []))],
    prefixes: [...new Set(targets.flatMap(({ prefix }) => prefix ?? []))],
  };
}

function interrupted(): Refusal {
  return new Refusal("WATCH_INTERRUPTED", "Redis has recovered since the watch began, so it must start again");
}

function asRefusal(error: unknown): Refusal {
  return error instanceof Refusal ? error : new Refusal("INTERNAL", `the watch failed: ${(error as Error).message}`);
}
