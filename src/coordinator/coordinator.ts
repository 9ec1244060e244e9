import { randomBytes } from "node:crypto";
import type { Log } from "../telemetry/log.js";
import type { Metrics } from "../telemetry/metrics.js";
import { checkBacklog, listsGrants, ProvisionalStreams } from "./admission.js";
import type { Answer, Caller } from "./calls.js";
import type { Clock } from "./clock.js";
import type { Peer } from "./frame.js";
import { Hold, type HoldOptions, type HoldPeer } from "./hold.js";
import { type Limits, overLimit } from "./limits.js";
import { Measures } from "./measures.js";
import { checkNamespace } from "./names.js";
import { Namespace } from "./namespace.js";
import { News } from "./news.js";
import { largeOpenTurns } from "./opens.js";
import type { InputOf, OperationName } from "./operations.js";
import type { Identity } from "./recovery/witness.js";
import { Refusal, shuttingDown } from "./refusal.js";
import type { LockRequest } from "./request-table.js";
import { Semaphore } from "./semaphore.js";
import type { Session } from "./session.js";
import type { Condition, Store } from "./store.js";
import { Survey } from "./survey.js";
import { BUSY_INTERVAL_MS, chooseBusy, WITNESSED_MS } from "./sweeps.js";
import type { Proposal } from "./terms.js";

const RETIRE_IDLE_NAMESPACE_MS = 60_000;
/** How long a stopping coordinator serves `Hold` streams, which cannot move to another. */
const HOLD_DRAIN_MS = 2_000;

export interface CoordinatorOptions {
  store: Store;
  clock: Clock;
  log: Log;
  metrics: Metrics;
  limits: Limits;
  maxTtlMs(namespace: string): number;
}

/** The lock service, without its transport. Methods throw a `Refusal` for what they cannot accept. */
export class Coordinator implements Caller {
  readonly #id = randomBytes(6).toString("hex");
  readonly #namespaces = new Map<string, Namespace>();
  readonly #leaseSessions = new Set<Session>();
  readonly #holds = new Set<Hold>();
  readonly #provisional = new ProvisionalStreams();
  readonly #backlogs = { size: 0 };
  readonly #largeOpens: { holders: Semaphore; others: Semaphore };
  readonly #listings: Semaphore;
  readonly #measures: Measures;
  readonly survey: Survey;
  readonly news: News;
  readonly #underWay = { unaryCalls: 0, workCalls: 0 };
  #cancelTidy: () => void;
  readonly #identity: Identity = { label: this.#id, seat: "" };
  #lastName = 0;
  #sweptAll = false;
  #draining = false;
  #onHoldsGone: (() => void) | undefined;

  constructor(private readonly options: CoordinatorOptions) {
    const { metrics, clock } = options;
    this.#largeOpens = largeOpenTurns(clock);
    this.#listings = new Semaphore(clock, 250);
    this.#measures = new Measures(options);
    this.survey = new Survey(options.store, clock, () => this.#namespaces.keys());
    this.news = new News(clock);
    this.#cancelTidy = clock.after(BUSY_INTERVAL_MS, () => this.#tidy());
    const recovering = () => [...this.#namespaces.values()].filter((namespace) => namespace.recovering).length;
    metrics.gauge("streams", "Open Lease and Hold streams.", () => this.#leaseSessions.size + this.#holds.size);
    metrics.gauge("backlog", "Commands that wait for Redis.", () => this.#backlogs.size);
    metrics.gauge("namespaces", "Namespaces in use.", () => this.#namespaces.size);
    metrics.gauge("namespaces_recovering", "Namespaces in which grants are paused.", recovering);
    metrics.gauge("locks_held", "Grants that this coordinator's clients hold.", () => this.#count(true));
    metrics.gauge("locks_awaited", "Requests of this coordinator's clients that wait.", () => this.#count(false));
  }

  get limits(): Limits {
    return this.options.limits;
  }

  get clock(): Clock {
    return this.options.clock;
  }

  get storeId(): string {
    return this.options.store.identify();
  }

  /** Call it once the port is bound. From then on other coordinators can reach this one. */
  announce(identity: Identity): void {
    Object.assign(this.#identity, identity);
    this.options.store.onHint(this.#id, (namespace) => this.#takeHint(namespace));
  }

  /** Refuses a client that has been using another store. */
  checkStore(expected: string): Refusal | undefined {
    try {
      const message = `this coordinator serves the store ${this.storeId}, and the client's other ones serve ${expected}`;
      return this.storeId === expected ? undefined : new Refusal("STORE_MISMATCH", message);
    } catch (refusal) {
      return refusal as Refusal;
    }
  }

  /** Redis is back, or is another server. A recovery is short only if every member reports soon. */
  sweepAll(): void {
    this.#sweptAll = true;
    for (const namespace of this.#namespaces.values()) namespace.sweep();
    this.news.wakeAll();
  }

  /** With `crowded`, the transport has room only for a holder. */
  openLease(namespace: string, peer: Peer, proposal: Proposal, requests: LockRequest[], crowded?: Refusal): Session {
    const backlogged = checkBacklog(this.limits, this.#backlogs.size, requests);
    if (backlogged) throw backlogged;
    const full = this.#checkRoom(namespace) ?? crowded;
    if (full && !listsGrants(requests)) throw full;
    const end = (refusal?: Refusal) => {
      this.#leaseSessions.delete(session);
      this.#provisional.forget(session);
      peer.end(refusal);
    };
    const send = full ? this.#provisional.watch(peer, () => session, requests, full) : peer.send;
    const session: Session = this.#within(namespace, (host) => host.open({ send, end }, proposal, requests));
    this.#leaseSessions.add(session);
    return session;
  }

  openHold(namespace: string, peer: HoldPeer, options: HoldOptions): Hold {
    const refusal = checkBacklog(this.limits, this.#backlogs.size, []) ?? this.#checkRoom(namespace);
    if (refusal) throw refusal;
    const end = (refusal?: Refusal) => {
      this.#holds.delete(hold);
      if (this.#holds.size === 0) this.#onHoldsGone?.();
      peer.end(refusal);
    };
    const hold = this.#within(namespace, (host) => new Hold(host, { ...peer, end }, options));
    this.#holds.add(hold);
    return hold;
  }

  async call<Name extends OperationName>(namespace: string, name: Name, input: InputOf<Name>): Promise<Answer<Name>> {
    const full = this.#checkNamespaceRoom(namespace);
    if (full) throw full;
    return await this.#counted("workCalls", () => this.#within(namespace, (host) => host.call(name, input)));
  }

  async read<Name extends OperationName>(namespace: string, name: Name, input: InputOf<Name>) {
    const ask = this.#question(namespace, name, input);
    return await this.#counted("unaryCalls", () => this.#listings.run(ask));
  }

  async lookUp<Name extends OperationName>(namespace: string, name: Name, input: InputOf<Name>) {
    return await this.#counted("workCalls", this.#question(namespace, name, input));
  }

  condition(namespace: string): Promise<Condition> {
    return this.options.store.condition(namespace, this.options.maxTtlMs(namespace));
  }

  /** Sends every client elsewhere, leaving its lease as it is, and resolves when nothing is left to write. */
  async drain(): Promise<void> {
    this.#draining = true;
    for (const session of this.#leaseSessions) session.end(shuttingDown());
    for (const hold of this.#holds) if (!hold.granted) hold.end(shuttingDown());
    if (this.#holds.size > 0) {
      await new Promise<void>((resolve) => {
        this.#onHoldsGone = resolve;
        this.clock.after(HOLD_DRAIN_MS, resolve);
      });
    }
    for (const hold of this.#holds) hold.end(shuttingDown());
    this.#cancelTidy();
    await Promise.all([...this.#namespaces.values()].map((namespace) => namespace.stop()));
  }

  #question<Name extends OperationName>(namespace: string, name: Name, input: InputOf<Name>) {
    const full = this.#checkNamespaceRoom(namespace);
    return async (): Promise<Answer<Name> | undefined> => {
      // Looking into an unused namespace takes no slot, and leaves no key.
      if (!this.#namespaces.has(namespace) && !(await this.options.store.exists(namespace))) return undefined;
      if (full) throw full;
      return await this.#within(namespace, (host) => host.call(name, input));
    };
  }

  async #counted<Result>(limit: "unaryCalls" | "workCalls", task: () => Promise<Result>): Promise<Result> {
    if (this.#underWay[limit] >= this.limits[limit]) throw overLimit(this.limits, limit);
    this.#underWay[limit]++;
    try {
      return await task();
    } finally {
      this.#underWay[limit]--;
    }
  }

  /** A hint for a namespace that this coordinator does not serve is an invitation. Clients' own namespaces come first. */
  #takeHint(name: string): void {
    this.news.take(name);
    const hasRoom = this.#namespaces.size < this.limits.namespaces / 2 && !checkNamespace(name);
    if (!this.#draining && (this.#namespaces.has(name) || hasRoom)) this.#within(name, (host) => host.sweep());
  }

  #count(granted: boolean): number {
    let count = 0;
    for (const { sessions } of this.#namespaces.values())
      for (const session of sessions) count += session.count(granted);
    return count;
  }

  #checkRoom(namespace: string): Refusal | undefined {
    const full = this.#leaseSessions.size + this.#holds.size >= this.limits.streams;
    return this.#checkNamespaceRoom(namespace) ?? (full ? overLimit(this.limits, "streams") : undefined);
  }

  /** Returns the limit that is in the way, and throws any other refusal. */
  #checkNamespaceRoom(name: string): Refusal | undefined {
    if (this.#draining) throw shuttingDown();
    if (this.#namespaces.has(name)) return undefined;
    const invalid = checkNamespace(name);
    if (invalid) throw invalid;
    return this.#namespaces.size >= this.limits.namespaces ? overLimit(this.limits, "namespaces") : undefined;
  }

  /** A new namespace is kept only if `use` does not throw. */
  #within<Result>(name: string, use: (namespace: Namespace) => Result): Result {
    if (this.#draining) throw shuttingDown();
    const known = this.#namespaces.get(name);
    if (known) return use(known);
    const namespace = new Namespace(name, this.options.maxTtlMs(name), {
      ...this.options,
      measures: this.#measures,
      backlogs: this.#backlogs,
      largeOpens: this.#largeOpens,
      identity: this.#identity,
      newName: () => `${this.#id}.${++this.#lastName}`,
      // Once is enough for all the recoveries that it then finds.
      onRecovery: () => void (this.#sweptAll || this.sweepAll()),
    });
    const result = use(namespace);
    this.#namespaces.set(name, namespace);
    return result;
  }

  #tidy(): void {
    this.#cancelTidy = this.clock.after(BUSY_INTERVAL_MS, () => this.#tidy());
    this.#sweptAll = false;
    for (const namespace of chooseBusy(this.#namespaces.values())) namespace.sweep();
    const now = this.clock.now();
    const crowded = this.#namespaces.size > this.limits.namespaces / 2;
    let rank = 0;
    for (const namespace of this.#namespaces.values()) {
      for (const session of namespace.sessions) session.endIfSilent(now);
      // Those past the limit were let in for a holder's sake, and go as soon as they have no lease.
      const surplus = ++rank > this.limits.namespaces && namespace.vacant;
      const needed = !crowded && !this.options.store.durable && namespace.unusedMs < WITNESSED_MS;
      if (surplus || (namespace.idleMs > RETIRE_IDLE_NAMESPACE_MS && !needed)) {
        this.#namespaces.delete(namespace.name);
        void namespace.stop();
      }
    }
  }
}
