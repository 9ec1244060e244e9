import { EventEmitter } from "node:events";
import { Refusal } from "../coordinator/refusal.js";
import type { Batch, BatchResult, LockPage, Store } from "../coordinator/store.js";
import { PrimaryLink, type Subscription } from "./primary/link.js";
import type { Primary } from "./primary/locator.js";
import { SingleLocator } from "./primary/single.js";
import { PrimaryWatch } from "./primary/watch.js";
import { type Script, scripts } from "./scripts.js";
import type { RedisTarget } from "./url.js";

const RETRY_AFTER_MS = 100;

type BatchReply = [number, number, number, string, number, number, number, BatchResult["events"]];
type HolderReply = [token: number, leaseId: string, ownerJson: string, ageMs: number, timeLeftMs: number];
type ListReply = [cursor: string, locks: [name: string, waiters: number, holders: HolderReply[]][]];

export interface RedisStoreOptions {
  target: RedisTarget;
  /** Whether this Redis syncs every write and has no replicas, so that a restart forgets nothing. */
  durable: boolean;
}

/** Runs the scripts on the named primary. Emits "availability" when it finds or loses one. */
export class RedisStore extends EventEmitter<{ availability: [failure: Error | undefined] }> implements Store {
  readonly #watch: PrimaryWatch;
  #link: PrimaryLink | undefined;
  #subscription: Subscription | undefined;
  #available = true;

  private constructor(private readonly options: RedisStoreOptions) {
    super();
    this.#watch = new PrimaryWatch(new SingleLocator(options.target));
  }

  /** Rejects, with the cause, if Redis cannot be used now. */
  static async open(options: RedisStoreOptions): Promise<RedisStore> {
    const store = new RedisStore(options);
    await store.#watch.start();
    store.#watch.on("checked", (failure) => store.#checked(failure));
    return store;
  }

  async apply(batch: Batch): Promise<BatchResult> {
    const reply = (await this.#run(scripts.batch, batch.namespace, batch)) as BatchReply;
    const [applied, epoch, lastToken, cause, silenceMs, recoveryMs, nextSweepMs, events] = reply;
    return { applied: applied === 1, epoch, lastToken, cause, silenceMs, recoveryMs, nextSweepMs, events };
  }

  async listLocks(namespace: string, prefix: string, cursor: string): Promise<LockPage> {
    const [next, page] = (await this.#run(scripts.list, namespace, { prefix, cursor: cursor || "0" })) as ListReply;
    const locks = page.map(([name, waiters, holders]) => ({
      name,
      waiters,
      holders: holders.map(([token, leaseId, ownerJson, ageMs, timeLeftMs]) => {
        return { token, leaseId, owner: ownerJson ? JSON.parse(ownerJson) : undefined, ageMs, timeLeftMs };
      }),
    }));
    return { locks, cursor: next === "0" ? "" : next };
  }

  onHint(coordinatorId: string, listener: (namespace: string) => void): void {
    this.#subscription = { channel: `tenure:wake:${coordinatorId}`, listener };
  }

  close(): void {
    this.removeAllListeners();
    this.#watch.stop();
    this.#link?.close();
  }

  async #run(script: Script, namespace: string, input: object): Promise<unknown> {
    try {
      const { primary, since } = this.#watch.current() ?? (await this.#watch.next());
      const facts = { durable: this.options.durable, termMs: Math.floor(performance.now() - since) };
      const reply = await this.#linkTo(primary).run(script, namespace, { ...input, ...facts });
      // A replaced primary may still take writes. Its answer counts only if it is still the named one.
      const after = this.#watch.current() ?? (await this.#watch.next());
      if (after.primary.id !== primary.id) throw new Error("another Redis has become the primary");
      return reply;
    } catch (error) {
      throw new Refusal("STORE_UNAVAILABLE", (error as Error).message, RETRY_AFTER_MS);
    }
  }

  #linkTo(primary: Primary): PrimaryLink {
    if (this.#link?.primary.id !== primary.id) {
      this.#link?.close();
      this.#link = new PrimaryLink(this.options.target, primary, this.#subscription);
    }
    return this.#link;
  }

  #checked(failure: Error | undefined): void {
    const term = this.#watch.current();
    if (term && this.#link) this.#linkTo(term.primary);
    if (term ? this.#available : !(this.#available && failure)) return;
    this.#available = term !== undefined;
    this.emit("availability", term ? undefined : failure);
  }
}
