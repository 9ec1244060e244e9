import { EventEmitter } from "node:events";
import keySlot from "cluster-key-slot";
import { Refusal } from "../coordinator/refusal.js";
import type { Batch, BatchResult, LockPage, Store } from "../coordinator/store.js";
import { checkPrimary } from "./checks.js";
import { PrimaryLink, type Subscription } from "./primary/link.js";
import type { Primary } from "./primary/locator.js";
import { PrimaryWatch } from "./primary/watch.js";
import { type Script, scripts } from "./scripts.js";
import { describeAddress, type RedisTarget } from "./url.js";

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
  readonly #links = new Map<string, PrimaryLink>();
  #subscription: Subscription | undefined;
  #available = true;

  private constructor(private readonly options: RedisStoreOptions) {
    super();
    this.#watch = new PrimaryWatch(options.target);
  }

  /** Rejects, with the cause, if Redis cannot be used now. */
  static async open(options: RedisStoreOptions): Promise<RedisStore> {
    const store = new RedisStore(options);
    try {
      await refuseUnfit(options.target, (await store.#watch.primaries()).named);
    } catch (error) {
      store.close();
      throw error;
    }
    store.#watch.on("polled", () => store.#review());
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
    for (const link of this.#links.values()) link.close();
  }

  async #run(script: Script, namespace: string, input: object): Promise<unknown> {
    try {
      const slot = keySlot(namespace);
      const primary = await this.#watch.primaryOf(slot);
      const { history, naming, since } = primary;
      const facts = { durable: this.options.durable, history, naming, termMs: Math.floor(performance.now() - since) };
      const reply = await this.#linkTo(primary).run(script, namespace, { ...input, ...facts });
      // A replaced primary may still take writes. Its answer counts only if it is still the named one.
      const named = await this.#watch.primaryOf(slot);
      if (named.runId !== primary.runId || named.naming !== naming) throw new Error("the primary has changed");
      return reply;
    } catch (error) {
      throw new Refusal("STORE_UNAVAILABLE", (error as Error).message, RETRY_AFTER_MS);
    }
  }

  #linkTo(primary: Primary): PrimaryLink {
    const key = describeAddress(primary.address);
    let link = this.#links.get(key);
    if (link?.primary.runId !== primary.runId) {
      link?.close();
      link = new PrimaryLink(this.options.target.login, primary, this.#subscription);
      this.#links.set(key, link);
    }
    return link;
  }

  #review(): void {
    for (const [key, link] of this.#links) {
      if (this.#watch.knows(link.primary.address)) continue;
      link.close();
      this.#links.delete(key);
    }
    const outage = this.#watch.outage();
    if (outage === "unknown" || this.#available === !outage) return;
    this.#available = !outage;
    this.emit("availability", outage);
  }
}

async function refuseUnfit(target: RedisTarget, primaries: Primary[]): Promise<void> {
  const findings = await Promise.all(primaries.map(({ address }) => checkPrimary(target, address)));
  const failure = findings.flat().find(({ status }) => status === "fail");
  if (failure) throw new Error(`Redis at ${failure.detail}. To fix it, ${failure.fix}`);
}
