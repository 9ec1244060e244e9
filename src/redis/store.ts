import { EventEmitter } from "node:events";
import keySlot from "cluster-key-slot";
import { Refusal } from "../coordinator/refusal.js";
import type { Batch, BatchResult, Call, CallResult, Store, Subject } from "../coordinator/store.js";
import { checkPrimary, type Finding } from "./checks.js";
import { PrimaryLink, type Subscription } from "./primary/link.js";
import type { Primary } from "./primary/locator.js";
import { PrimaryWatch } from "./primary/watch.js";
import { type Script, scripts } from "./scripts.js";
import { describeAddress, type RedisTarget } from "./url.js";

const RETRY_AFTER_MS = 100;

type BatchReply = [number, number, number, string, number, number, number, number, BatchResult["events"]];
type CallReply = [lastToken: number, cause: string, recoveryMs: number, json: string];

export interface RedisStoreOptions {
  target: RedisTarget;
  /** Whether this Redis syncs every write and has no replicas, so that a restart forgets nothing. */
  durable: boolean;
}

/** Runs the scripts on the named primary. Emits "availability" when it finds or loses one. */
export class RedisStore extends EventEmitter<{ availability: [failure: Error | undefined] }> implements Store {
  /** What the checks at the start found that is no reason to refuse. */
  readonly warnings: Finding[] = [];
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
      store.warnings.push(...(await refuseUnfit(options.target, (await store.#watch.primaries()).named)));
    } catch (error) {
      store.close();
      throw error;
    }
    store.#watch.on("polled", () => store.#review());
    return store;
  }

  async apply(batch: Batch): Promise<BatchResult> {
    return toBatchResult(await this.#run(scripts.batch, batch.namespace, batch));
  }

  async call(subject: Subject, call: Call): Promise<CallResult> {
    const [lastToken, cause, recoveryMs, json] = (await this.#run(scripts[subject], call.namespace, call)) as CallReply;
    const [result, counts] = JSON.parse(json);
    return { lastToken, cause, recoveryMs, result, counts };
  }

  async exists(namespace: string): Promise<boolean> {
    return (await this.#run(scripts.exists, namespace, {})) === 1;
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
      const reply = await this.#linkTo(primary).run(script, namespace, Object.assign(facts, input));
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

export function toBatchResult(reply: unknown): BatchResult {
  const [applied, epoch, lastToken, cause, silenceMs, recoveryMs, nextSweepMs, memos, events] = reply as BatchReply;
  return {
    applied: applied === 1,
    epoch,
    lastToken,
    cause,
    silenceMs,
    recoveryMs,
    nextSweepMs,
    hasMemos: memos === 1,
    events,
  };
}

/** Returns the warnings. */
async function refuseUnfit(target: RedisTarget, primaries: Primary[]): Promise<Finding[]> {
  const findings = await Promise.all(primaries.map(({ address }) => checkPrimary(target, address)));
  const failure = findings.flat().find(({ status }) => status === "fail");
  if (failure) throw new Error(`Redis at ${failure.detail}. To fix it, ${failure.fix}`);
  return findings.flat().filter(({ status }) => status === "warn");
}
