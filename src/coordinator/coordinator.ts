import { randomBytes } from "node:crypto";
import type { Log } from "../telemetry/log.js";
import type { Peer } from "./frame.js";
import { Hold, type HoldOptions, type HoldPeer } from "./hold.js";
import { type Limits, overLimit } from "./limits.js";
import { checkNamespace } from "./names.js";
import { Namespace } from "./namespace.js";
import { Refusal, shuttingDown } from "./refusal.js";
import type { LockRequest } from "./request-table.js";
import type { Session } from "./session.js";
import type { LockPage, Store } from "./store.js";
import type { Proposal } from "./terms.js";

const TIDY_INTERVAL_MS = 250;
const RETIRE_IDLE_NAMESPACE_MS = 60_000;
/** How long a stopping coordinator serves `Hold` streams, which cannot move to another. */
const HOLD_DRAIN_MS = 2_000;

export interface CoordinatorOptions {
  store: Store;
  log: Log;
  limits: Limits;
  maxTtlMs(namespace: string): number;
}

/** The lock service, without its transport. Methods throw a `Refusal` for what they cannot accept. */
export class Coordinator {
  readonly #id = randomBytes(6).toString("hex");
  readonly #namespaces = new Map<string, Namespace>();
  readonly #leaseSessions = new Set<Session>();
  readonly #holds = new Set<Hold>();
  readonly #tidyTimer = setInterval(() => this.#tidy(), TIDY_INTERVAL_MS);
  #lastRoute = 0;
  #draining = false;
  #onHoldsGone: (() => void) | undefined;

  constructor(private readonly options: CoordinatorOptions) {
    options.store.onHint(this.#id, (namespace) => this.#namespaces.get(namespace)?.sweep());
  }

  get limits(): Limits {
    return this.options.limits;
  }

  openLease(namespace: string, peer: Peer, proposal: Proposal, requests: LockRequest[]): Session {
    const end = (refusal?: Refusal) => {
      this.#leaseSessions.delete(session);
      peer.end(refusal);
    };
    const session = this.#namespace(namespace).open({ ...peer, end }, proposal, requests);
    this.#leaseSessions.add(session);
    return session;
  }

  openHold(namespace: string, peer: HoldPeer, options: HoldOptions): Hold {
    const end = (refusal?: Refusal) => {
      this.#holds.delete(hold);
      if (this.#holds.size === 0) this.#onHoldsGone?.();
      peer.end(refusal);
    };
    const hold = new Hold(this.#namespace(namespace), { ...peer, end }, options);
    this.#holds.add(hold);
    return hold;
  }

  async listLocks(namespace: string, prefix: string, cursor: string): Promise<LockPage> {
    if (!/^\d{0,19}$/.test(cursor))
      throw new Refusal("INVALID_ARGUMENT", "the page token is not one that was given out");
    // The sweep frees what expired while no coordinator was serving the namespace.
    await this.#namespace(namespace).settle();
    return this.options.store.listLocks(namespace, prefix, cursor);
  }

  /** Sends every client elsewhere, leaving its lease as it is, and resolves when nothing is left to write. */
  async drain(): Promise<void> {
    this.#draining = true;
    for (const session of this.#leaseSessions) session.end(shuttingDown());
    for (const hold of this.#holds) if (!hold.granted) hold.end(shuttingDown());
    if (this.#holds.size > 0) {
      await new Promise<void>((resolve) => {
        this.#onHoldsGone = resolve;
        setTimeout(resolve, HOLD_DRAIN_MS).unref();
      });
    }
    for (const hold of this.#holds) hold.end(shuttingDown());
    clearInterval(this.#tidyTimer);
    await Promise.all([...this.#namespaces.values()].map((namespace) => namespace.stop()));
  }

  #namespace(name: string): Namespace {
    if (this.#draining) throw shuttingDown();
    let namespace = this.#namespaces.get(name);
    if (!namespace) {
      const invalid = checkNamespace(name);
      if (invalid) throw invalid;
      if (this.#namespaces.size >= this.limits.namespaces) throw overLimit(this.limits, "namespaces");
      const newRoute = () => `${this.#id}.${++this.#lastRoute}`;
      namespace = new Namespace(name, this.options.maxTtlMs(name), { ...this.options, newRoute });
      this.#namespaces.set(name, namespace);
    }
    return namespace;
  }

  #tidy(): void {
    const now = performance.now();
    for (const namespace of this.#namespaces.values()) {
      for (const session of namespace.sessions) session.endIfSilent(now);
      if (namespace.idleMs > RETIRE_IDLE_NAMESPACE_MS) {
        this.#namespaces.delete(namespace.name);
        void namespace.stop();
      }
    }
  }
}
