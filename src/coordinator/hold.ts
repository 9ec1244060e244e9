import { randomBytes } from "node:crypto";
import type { Frame, Peer } from "./frame.js";
import { checkKind, type Kind, SPENT_MAX_HOLD_MS } from "./kind.js";
import { checkName } from "./names.js";
import type { Namespace } from "./namespace.js";
import { type Pause, recovering } from "./recovery/pause.js";
import { dropped, type Reason, Refusal } from "./refusal.js";
import type { Session } from "./session.js";
import { defaultTtlMs, type Owner, type Proposal, type Terms } from "./terms.js";

const DEFAULT_GRACE_MS = 1_000;
const RESUME_INTERVAL_MS = 100;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const REQUEST_ID = 1;
/** Ends of a session that say nothing of the lock. An expired lease may only have been evicted. */
const RESUMABLE: Reason[] = ["STORE_UNAVAILABLE", "RECOVERING", "LEASE_EXPIRED", "STREAM_SUPERSEDED", "INTERNAL"];

export interface HoldOptions {
  name: string;
  ttlMs?: number;
  graceMs?: number;
  waitMs?: number;
  owner: Owner;
  kind?: Kind;
}

export interface HoldPeer {
  queued(terms: Terms, position: number, pause: Pause | undefined): void;
  granted(terms: Terms, token: number): void;
  renewed(): void;
  /** Called once, and last. Without a refusal, the lock was released as asked. */
  end(refusal?: Refusal): void;
}

/**
 * One lock for one stream. It is a lease client in small: where an SDK would resume, it resumes on its peer's behalf,
 * so that a `Hold` too outlasts a failover.
 */
export class Hold {
  readonly #proposal: Proposal;
  #session: Session | undefined;
  #terms: Terms | undefined;
  #opened = false;
  #token: number | undefined;
  #grantedAt = 0;
  #queued = false;
  /** What its last `queued` said, and when that pause ends. */
  #pause: { pause: Pause; endsAt: number } | undefined;
  #keepAlives = 0;
  #renewals = 0;
  #heardAt: number;
  #renewedAt = 0;
  #waitOver = false;
  #state: "active" | "releasing" | "ended" = "active";
  /** Why the client is told that the stream ends, once the release has been applied. */
  #outcome: Refusal | undefined;
  #cancelResume: (() => void) | undefined;
  #cancelWait: (() => void) | undefined;

  constructor(
    private readonly namespace: Namespace,
    private readonly peer: HoldPeer,
    private readonly options: HoldOptions,
  ) {
    const { name, waitMs, owner, kind } = options;
    const invalid = checkName(name) ?? (kind && checkKind(kind));
    if (invalid) throw invalid;
    if (waitMs !== undefined && (waitMs < 0 || waitMs > LONGEST_TIMER_MS)) {
      throw new Refusal("INVALID_ARGUMENT", `the wait must be from 0 to 24 days, or absent, not ${waitMs} ms`);
    }
    const ttlMs = options.ttlMs ?? defaultTtlMs(namespace.maxTtlMs);
    const graceMs = options.graceMs ?? Math.min(DEFAULT_GRACE_MS, ttlMs);
    this.#proposal = { secret: randomBytes(16), stream: 0, ttlMs, graceMs, owner };
    this.#heardAt = this.#now();
    this.#open();
    if (waitMs) this.#cancelWait = namespace.clock.after(waitMs, () => this.#endWait());
  }

  get granted(): boolean {
    return this.#token !== undefined;
  }

  keepAlive(): void {
    if (this.#state !== "active") return;
    this.#heardAt = this.#now();
    this.#keepAlives++;
    if (this.#opened) this.#session?.keepAlive(this.#keepAlives);
  }

  /** Frees the lock or leaves its queue, and then ends the stream, with `outcome` if there is one. */
  release(outcome?: Refusal): void {
    if (this.#state !== "active") return;
    this.#state = "releasing";
    this.#outcome = outcome;
    if (this.#session) this.#session.close();
    else if (outcome) this.end(outcome);
  }

  drop(seenAt?: number): void {
    if (this.#state !== "active") return;
    if (this.granted) this.#session?.drop(seenAt);
    this.end(dropped());
  }

  /** Leaves a granted lock to expire, since its holder may not hear of this. */
  end(refusal?: Refusal): void {
    if (this.#state === "ended") return;
    const abandonWait = this.#state === "active" && !this.granted;
    this.#state = "ended";
    this.#cancelResume?.();
    this.#cancelWait?.();
    if (abandonWait) this.#session?.close();
    this.#session?.end(refusal);
    this.peer.end(refusal);
  }

  #now(): number {
    return this.namespace.clock.now();
  }

  #open(): void {
    const { name, waitMs } = this.options;
    const request = { id: REQUEST_ID, name, noWait: waitMs === 0, token: this.#token, kind: this.#kindNow() };
    const peer: Peer = { send: (frame) => this.#receive(frame), end: (refusal) => this.#sessionEnded(refusal) };
    const proposal = { ...this.#proposal, stream: ++this.#proposal.stream };
    const releasing = this.#state === "releasing";
    this.#session = this.namespace.open(peer, proposal, releasing ? [] : [request]);
    if (releasing) this.#session.close();
  }

  /** A grant that is reclaimed keeps only what is left of its maximum hold. */
  #kindNow(): Kind | undefined {
    const { kind } = this.options;
    if (kind?.maxHoldMs === undefined || !this.granted) return kind;
    return {
      ...kind,
      maxHoldMs: Math.max(SPENT_MAX_HOLD_MS, Math.ceil(kind.maxHoldMs - (this.#now() - this.#grantedAt))),
    };
  }

  #receive(frame: Frame): void {
    if (this.#state === "ended") return;
    if (frame.revoked[0] && this.#state === "active") {
      // Its client can no longer say when it has stopped, so the grant stays until its cutoff.
      this.end(new Refusal("LOCK_LOST", `the lock was lost: ${frame.revoked[0].message}`));
      return;
    }
    const refusal = frame.refused[0]?.refusal;
    if (refusal) {
      this.release(refusal);
      return;
    }
    if (frame.opened || frame.renewed > 0) this.#renewedAt = this.#now();
    this.#terms = frame.opened ?? this.#terms;
    const terms = this.#terms as Terms;
    if (this.#state === "active") this.#report(frame, terms);
    // A release does not cancel the answers to the keepalives before it, unless the lock is gone.
    for (; !this.#outcome && !frame.revoked[0] && this.#renewals < frame.renewed; this.#renewals++) this.peer.renewed();
    if (this.#state !== "active") return;
    if (frame.opened) {
      this.#opened = true;
      if (this.#renewals < this.#keepAlives) this.#session?.keepAlive(this.#keepAlives);
      // The client's silence counts from its own last message, not from this resume.
      this.#session?.confirm(this.#heardAt);
    }
    if (this.#waitOver) this.#endWait();
  }

  #report({ granted: [granted], queued: [queued] }: Frame, terms: Terms): void {
    if (queued) this.#pause = queued.pause && { pause: queued.pause, endsAt: this.#now() + queued.pause.mostMs };
    if (granted && !this.granted) {
      this.#token = granted.token;
      this.#grantedAt = this.#now();
      this.peer.granted(terms, granted.token);
    } else if (queued && !this.#queued) {
      this.#queued = true;
      this.peer.queued(terms, queued.position, queued.pause);
    }
  }

  #sessionEnded(refusal?: Refusal): void {
    this.#session = undefined;
    this.#opened = false;
    if (this.#state === "ended") return;
    if (!refusal || this.#outcome) this.end(this.#outcome);
    else if (!this.#mayResume(refusal)) this.end(refusal);
    else this.#cancelResume = this.namespace.clock.after(RESUME_INTERVAL_MS, () => this.#open());
  }

  #mayResume({ reason }: Refusal): boolean {
    // A TTL after its last renewal a grant may have passed on, and reclaiming it in a recovery could oust its successor.
    const aliveAt = this.granted ? Math.min(this.#heardAt, this.#renewedAt) : this.#heardAt;
    const lapsed = this.#now() - aliveAt > (this.#proposal.ttlMs as number);
    // Before its first answer the client knows no interval to send keepalives at, so it cannot be kept waiting
    // through an outage. A recovery answers within a second.
    const mayWait = (this.#queued || reason === "RECOVERING") && !this.#waitOver;
    return RESUMABLE.includes(reason) && !lapsed && (this.granted || mayWait);
  }

  /** A wait ends in "timed out" only if the lock is known to be held, so it waits for the answer under way. */
  #endWait(): void {
    this.#waitOver = true;
    if (this.granted || !this.#opened) return;
    const mostMs = Math.ceil((this.#pause?.endsAt ?? 0) - this.#now());
    this.release(
      this.#pause && mostMs > 0
        ? recovering({ ...this.#pause.pause, mostMs })
        : new Refusal("WAIT_TIMED_OUT", `the lock was still held after ${this.options.waitMs} ms`),
    );
  }
}
