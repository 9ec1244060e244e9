import { EventEmitter } from "node:events";
import keySlot from "cluster-key-slot";
import type { Redis } from "ioredis";
import type { OperationName } from "../coordinator/operations.js";
import { Refusal } from "../coordinator/refusal.js";
import type { Batch, BatchResult, Call, CallResult, Store } from "../coordinator/store.js";
import { checkPrimary, type Finding } from "./checks.js";
import { decodeBatch, decodeCall, encodeBatch, encodeCall, type ServerFacts } from "./codec.js";
import { HINT_CHANNEL } from "./constants.js";
import { PrimaryLink, type Subscription } from "./primary/link.js";
import type { Primary } from "./primary/locator.js";
import { PrimaryWatch } from "./primary/watch.js";
import { metaKey, Script } from "./script.js";
import { describeAddress, type RedisTarget } from "./url.js";

const RETRY_AFTER_MS = 100;

export interface RedisStoreOptions {
  target: RedisTarget;
  /** Whether this Redis syncs every write and has no replicas, so that a restart forgets nothing. */
  durable: boolean;
  script?: Script;
}

/** Runs the scripts on the named primary. Emits "availability" when it finds or loses one. */
export class RedisStore extends EventEmitter<{ availability: [failure: Error | undefined] }> implements Store {
  /** What the checks at the start found that is no reason to refuse. */
  readonly warnings: Finding[] = [];
  readonly #script: Script;
  readonly #watch: PrimaryWatch;
  readonly #links = new Map<string, PrimaryLink>();
  #subscription: Subscription | undefined;
  #available = true;

  private constructor(private readonly options: RedisStoreOptions) {
    super();
    this.#script = options.script ?? new Script();
    this.#watch = new PrimaryWatch(options.target);
  }

  /** Rejects, with the cause, if Redis cannot be used now. */
  static async open(options: RedisStoreOptions): Promise<RedisStore> {
    const store = new RedisStore(options);
    try {
      store.warnings.push(...(await refuseUnfit(options.target, (await store.#watch.primaries()).named)));
    } catch (error) {
      store.close();
      throw error;
    }
    store.#watch.on("polled", () => store.#review());
    return store;
  }

  async apply(batch: Batch): Promise<BatchResult> {
    const { namespace } = batch;
    const run = (redis: Redis, facts: ServerFacts) => this.#script.run(redis, namespace, encodeBatch(batch, facts));
    return decodeBatch(this.#script, await this.#onPrimary(namespace, run));
  }

  async call<Name extends OperationName>(call: Call<Name>): Promise<CallResult<Name>> {
    const { namespace } = call;
    const run = (redis: Redis, facts: ServerFacts) => this.#script.run(redis, namespace, encodeCall(call, facts));
    return decodeCall(this.#script, await this.#onPrimary(namespace, run));
  }

  async exists(namespace: string): Promise<boolean> {
    return (await this.#onPrimary(namespace, (redis) => redis.exists(metaKey(namespace)))) === 1;
  }

  onHint(coordinatorId: string, listener: (namespace: string) => void): void {
    this.#subscription = { channel: HINT_CHANNEL + coordinatorId, listener };
  }

  close(): void {
    this.removeAllListeners();
    this.#watch.stop();
    for (const link of this.#links.values()) link.close();
  }

  async #onPrimary(namespace: string, task: (redis: Redis, facts: ServerFacts) => Promise<unknown>): Promise<unknown> {
    try {
      const slot = keySlot(namespace);
      const primary = await this.#watch.primaryOf(slot);
      const { replicationId, sentinelEpoch, since } = primary;
      const facts = {
        durable: this.options.durable,
        replicationId,
        sentinelEpoch,
        termMs: Math.floor(performance.now() - since),
      };
      const reply = await this.#linkTo(primary).run((redis) => task(redis, facts));
      // A replaced primary may still take writes. Its answer counts only if it is still the named one.
      const named = await this.#watch.primaryOf(slot);
      if (named.runId !== primary.runId || named.sentinelEpoch !== sentinelEpoch)
        throw new Error("the primary has changed");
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

/** Returns the warnings. */
async function refuseUnfit(target: RedisTarget, primaries: Primary[]): Promise<Finding[]> {
  const findings = await Promise.all(primaries.map(({ address }) => checkPrimary(target, address)));
  const failure = findings.flat().find(({ status }) => status === "fail");
  if (failure) throw new Error(`Redis at ${failure.detail}. To fix it, ${failure.fix}`);
  return findings.flat().filter(({ status }) => status === "warn");
}
