import { EventEmitter } from "node:events";
import keySlot from "cluster-key-slot";
import type { Redis } from "ioredis";
import type { InputOf, OperationName, ResultOf } from "../coordinator/operations.js";
import { Refusal } from "../coordinator/refusal.js";
import type { Batch, BatchResult, Call, CallResult, Condition, SteadyResult, Store } from "../coordinator/store.js";
import { checkPrimary, type Finding } from "./checks.js";
import { decodeBatch, encodeBatch } from "./codec/batch.js";
import type { ServerFacts } from "./codec/common.js";
import { awaitsReplicas, decodeCall, decodePlain, encodeCall, encodeMarker, encodePeek } from "./codec/operations.js";
import { HINT_CHANNEL, LATE_MS } from "./constants.js";
import { firstLockWaitMs, idFor, MARKER, Marker, type MarkerInput, type MarkerReply } from "./marker.js";
import { listNamespaces } from "./namespaces.js";
import { PrimaryLink, type Subscription } from "./primary/link.js";
import { type Primary, termOf } from "./primary/locator.js";
import { PrimaryWatch, type Sampled } from "./primary/watch.js";
import { metaKey, Script } from "./script.js";
import { describeAddress, type RedisTarget } from "./url.js";

const RETRY_AFTER_MS = 100;

/** Of a Redis that syncs every write and has no replicas, so that a restart forgets nothing. It needs no marker. */
export interface Disk {
  /** Why that Redis is not running, if it is not. */
  readonly failure: string | undefined;
  /** See private/trust.ts. */
  readonly trust: { readonly lineage: string; readonly lineageMs: number; acknowledge(): void };
}

export interface RedisStoreOptions {
  target: RedisTarget;
  disk?: Disk;
  /** For a store that has none yet. Default: one that follows from the address. */
  id?: string;
  /** The id that the store must have. */
  expectedId?: string;
  script?: Script;
}

type Task = (redis: Redis, facts: ServerFacts, primary: Primary) => Promise<unknown>;

interface StoreEvents {
  /** It has found or lost a primary. */
  availability: [failure: Error | undefined];
  /** They are back, or have changed. */
  primaries: [];
  /** Whether the primary may have been replaced unseen. */
  doubt: [inDoubt: boolean];
}

/** Runs the scripts on the named primary. */
export class RedisStore extends EventEmitter<StoreEvents> implements Store {
  /** What the checks at the start found that is no reason to refuse. */
  warnings: Finding[] = [];
  readonly marker: Marker;
  readonly #script: Script;
  readonly #watch: PrimaryWatch;
  readonly #links = new Map<string, PrimaryLink>();
  /** Whether the marker is on the same server as every namespace. */
  readonly #markerIsNear: boolean;
  #subscription: Subscription | undefined;
  #available = true;
  #primaries = "";
  #inDoubt = false;
  /** Why it may not be used, until it has passed its checks. */
  #unstarted: Error | undefined = new Error("this coordinator has not reached Redis yet");

  /** It refuses every call until `start` has succeeded. */
  constructor(private readonly options: RedisStoreOptions) {
    super();
    this.#script = options.script ?? new Script();
    this.#watch = new PrimaryWatch(options.target);
    this.#markerIsNear = !options.disk && options.target.topology.kind !== "cluster";
    this.marker = new Marker(options.id ?? idFor(options.target), (input) => this.#askMarker(input));
  }

  /** Rejects, with the cause, if Redis cannot be used now. */
  static async open(options: RedisStoreOptions): Promise<RedisStore> {
    const store = new RedisStore(options);
    await store.start().catch((error) => {
      store.close();
      throw error;
    });
    return store;
  }

  /** Rejects, with the cause, if Redis cannot be used now. It may then be called again. */
  async start(): Promise<void> {
    const { target, expectedId } = this.options;
    try {
      const { named, failure } = await this.#watch.primaries();
      this.warnings = await refuseUnfit(target, named);
      if (!this.durable) await this.#startMarker(failure !== undefined);
      if (expectedId !== undefined && expectedId !== this.marker.id) {
        throw new Error(`this Redis holds the store ${this.marker.id}, but --store-id is ${expectedId}: check --redis`);
      }
    } catch (error) {
      this.#unstarted = new Error((error as Error).message);
      throw this.#unstarted;
    }
    this.#unstarted = undefined;
    this.#watch.on("polled", () => this.#review());
  }

  get durable(): boolean {
    return this.options.disk !== undefined;
  }

  identify(): string {
    const refusal = this.#unstarted ?? this.marker.refusal;
    if (refusal) throw unavailable(refusal);
    return this.marker.id;
  }

  peers(): string[] {
    return this.marker.peers;
  }

  async apply(batch: Batch): Promise<BatchResult | SteadyResult> {
    const { namespace, epoch, unused } = batch;
    let intactMs: number | undefined;
    if (!this.durable) {
      // Without the marker, a namespace that is new only waits longer.
      if (unused) intactMs = await this.marker.vouch(namespace, epoch).catch(() => undefined);
      else this.marker.note(namespace, epoch);
    }
    let server = "";
    const run: Task = (redis, facts, primary) => {
      server = primary.runId;
      return this.#script.run(redis, namespace, encodeBatch(batch, facts, intactMs));
    };
    const reply = await this.#onPrimary(namespace, run, { firstContact: epoch === 0 });
    return decodeBatch(this.#script, reply, server);
  }

  async call<Name extends OperationName>(call: Call<Name>): Promise<CallResult<Name>> {
    const { namespace } = call;
    const run: Task = (redis, facts) => this.#script.run(redis, namespace, encodeCall(call, facts));
    return decodeCall(this.#script, await this.#onPrimary(namespace, run, { replicated: awaitsReplicas(call.name) }));
  }

  async exists(namespace: string): Promise<boolean> {
    return (await this.#onPrimary(namespace, (redis) => redis.exists(metaKey(namespace)))) === 1;
  }

  async namespaces(most: number): Promise<string[]> {
    return (await this.#onPrimary(MARKER, (redis) => listNamespaces(redis, this.durable, most))) as string[];
  }

  async peek<Name extends OperationName>(namespace: string, name: Name, input: InputOf<Name>): Promise<ResultOf<Name>> {
    const run: Task = (redis) => this.#script.run(redis, namespace, encodePeek(name, input));
    return decodePlain(this.#script, await this.#onPrimary(namespace, run));
  }

  async condition(namespace: string, maxTtlMs: number): Promise<Condition> {
    const { full } = await this.peek(namespace, "fullness", {});
    const intactMs = this.options.disk?.trust.lineageMs ?? this.marker.intactMs;
    return { full, firstLockWaitMs: firstLockWaitMs(intactMs, maxTtlMs) };
  }

  onHint(coordinatorId: string, listener: (namespace: string) => void): void {
    this.#subscription = { channel: HINT_CHANNEL + coordinatorId, listener };
    for (const link of this.#links.values()) void link.subscribe(this.#subscription);
    this.marker.coordinator = coordinatorId;
    if (!this.durable) this.marker.refresh().catch(() => {});
  }

  close(): void {
    this.removeAllListeners();
    this.marker.stop();
    this.#watch.stop();
    for (const link of this.#links.values()) link.close();
  }

  async #startMarker(shardIsDown: boolean): Promise<void> {
    // A process that is starting on a busy machine can miss its first answers.
    for (let attemptsLeft = 2; ; attemptsLeft--) {
      const error = await this.marker.refresh().then(
        () => undefined,
        (error) => error,
      );
      // A coordinator can serve the other shards of a Cluster without it.
      if (!error || (shardIsDown && !this.marker.refusal)) return this.marker.start();
      if (attemptsLeft === 0) throw error;
    }
  }

  async #askMarker(input: MarkerInput) {
    let term = "";
    const reply = await this.#onPrimary(MARKER, (redis, facts, primary) => {
      term = termOf(primary);
      return this.#script.run(redis, MARKER, encodeMarker(input, facts));
    });
    return { reply: decodePlain<MarkerReply>(this.#script, reply), term };
  }

  async #onPrimary(namespace: string, task: Task, { firstContact = false, replicated = false } = {}): Promise<unknown> {
    const { disk } = this.options;
    try {
      if (this.#unstarted && namespace !== MARKER) throw this.#unstarted;
      const slot = keySlot(namespace);
      const primary = await this.#watch.primaryOf(slot);
      const { replicationId, sentinelEpoch, lateMs, runId } = primary;
      const termMs = namespace === MARKER ? 0 : await this.#consultMarker(primary, firstContact);
      const facts = {
        durable: this.durable,
        lineage: disk?.trust.lineage,
        replicationId,
        sentinelEpoch,
        termMs: disk?.trust.lineageMs ?? termMs,
        inDoubt: this.#doubts(primary),
        lateMs,
      };
      const reply = await this.#linkTo(primary).run(
        (redis) => task(redis, facts, primary),
        replicated ? primary.replicas : 0,
      );
      // A replaced primary may still take writes. Its answer counts only if it is still the named one.
      const named = await this.#watch.primaryOf(slot);
      if (named.runId !== runId || named.sentinelEpoch !== sentinelEpoch) throw new Error("the primary has changed");
      disk?.trust.acknowledge();
      return reply;
    } catch (error) {
      throw unavailable(this.#explain(error as Error));
    }
  }

  #explain(error: Error): Error {
    const failure = this.options.disk?.failure;
    return failure ? new Error(failure) : error;
  }

  /** Resolves with how long the primary has surely held the store. Rejects if it must not be used. */
  async #consultMarker(primary: Primary, firstContact: boolean): Promise<number> {
    const { marker } = this;
    const term = termOf(primary);
    // Another server may hold another store, and a newcomer has nothing but the marker to tell a restore by.
    if (this.#markerIsNear && (firstContact || term !== marker.term)) await marker.refresh();
    if (marker.refusal) throw marker.refusal;
    if (!this.#markerIsNear) return Math.floor(performance.now() - primary.since);
    return term === marker.term ? Math.max(0, marker.intactMs) : 0;
  }

  #doubts(primary: Primary): boolean {
    const { topology } = this.options.target;
    const plain = topology.kind === "single" && "host" in topology.address;
    return primary.inDoubt || (plain && this.marker.replicaLostAgoMs < LATE_MS);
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
    const { named, failure } = this.#watch.survey();
    for (const [key, link] of this.#links) {
      // A script that waits for a stalled server must not hold up the recovery on its successor.
      const replaced = !failure && !named.some(({ runId }) => runId === link.primary.runId);
      if (replaced || !this.#watch.knows(link.primary.address)) {
        link.close();
        this.#links.delete(key);
      } else link.review();
    }
    const [before, doubted] = [this.#primaries, this.#inDoubt];
    this.#primaries = named.map(termOf).sort().join();
    if (named.length > 0) this.#inDoubt = named.some((primary) => this.#doubts(primary));
    if (named.length > 0 && this.#primaries !== before) this.emit("primaries");
    if (this.#inDoubt !== doubted) this.emit("doubt", this.#inDoubt);
    const outage = this.marker.refusal ?? this.#watch.outage();
    if (outage === "unknown" || this.#available === !outage) return;
    this.#available = !outage;
    this.emit("availability", outage && this.#explain(outage));
  }
}

function unavailable({ message }: Error): Refusal {
  return new Refusal("STORE_UNAVAILABLE", message, RETRY_AFTER_MS);
}

/** Returns the warnings. */
async function refuseUnfit(target: RedisTarget, primaries: Sampled[]): Promise<Finding[]> {
  const findings = await Promise.all(primaries.map((primary) => checkPrimary(target, primary)));
  const failure = findings.flat().find(({ status }) => status === "fail");
  if (failure) throw new Error(`Redis at ${failure.detail}. To fix it, ${failure.fix}`);
  return findings.flat().filter(({ status }) => status === "warn");
}
