import type { Clock } from "../clock.js";
import type {
  Batch,
  BatchResult,
  Known,
  LedgerEntry,
  Reply,
  Report,
  Standing,
  Steady,
  SteadyResult,
} from "../store.js";
import { Floors } from "./floors.js";
import { Ledger } from "./ledger.js";
import { RedisClock } from "./redis-clock.js";

/** Small enough that a part of a report holds Redis up for only a few ms. */
const REPORT_PART = 1_000;
/** Allows for clocks that run at slightly different rates. */
const VIEW_SHARE = 0.97;

export interface Identity {
  /** For people: its host and port. */
  label: string;
  /** What no two live coordinators can share, such as a port of one host. Empty if there is no such thing. */
  seat: string;
}

/** What this coordinator remembers of one namespace, so that a recovery can ask for it. See docs/recovery.md. */
export class Witness {
  readonly ledger = new Ledger();
  readonly floors = new Floors();
  /** Of the last reply to a batch, or 0. */
  epoch = 0;
  readonly #redisClock = new RedisClock();
  #lastToken = 0;
  #mark = { epoch: 0, counter: 0 };
  #standing: Standing | undefined;
  #steady: Steady | undefined;
  #members: Record<string, string> = {};
  #viewFrom = 0;
  #viewMs = 0;
  /** The parts that Redis has yet to take. */
  #report: Report[] = [];

  constructor(
    private readonly namespace: string,
    readonly member: string,
    private readonly maxTtlMs: number,
    private readonly context: { clock: Clock; identity: Identity },
  ) {}

  get reporting(): boolean {
    return this.#report.length > 0;
  }

  /** For how long its last view was valid. */
  get viewMs(): number {
    return this.#viewMs;
  }

  /** For how long no coordinator has served a client here. */
  get unusedMs(): number {
    return this.#standing?.unusedMs ?? 0;
  }

  /** The ids of the other members in its view. */
  get others(): string[] {
    return Object.keys(this.#members).filter((id) => id !== this.member);
  }

  /** What goes with every call. */
  known(): Known {
    return {
      namespace: this.namespace,
      member: this.member,
      label: this.context.identity.label,
      seat: this.context.identity.seat,
      maxTtlMs: this.maxTtlMs,
      epoch: this.epoch,
      lastToken: this.#lastToken,
      markEpoch: this.#mark.epoch,
      markCounter: this.#mark.counter,
      seenAt: this.#standing?.seenAt,
      viewUntil: this.#standing?.viewUntil,
      clockBound: this.#redisClock.boundAt(this.context.clock.now()),
    };
  }

  /** What goes with a batch besides. */
  forBatch(sweep: boolean): Pick<Batch, "rosterVersion" | "step" | "steady" | "report" | "unsettled"> {
    const { step } = this.#redisClock;
    return {
      rosterVersion: this.#standing?.version ?? 0,
      step,
      steady: sweep || step || this.reporting ? undefined : this.#steady,
      report: this.#report[0],
      unsettled: sweep && this.ledger.size > 0 ? this.ledger.nextUnsettled() : undefined,
    };
  }

  /** Returns whether Redis should hear from this coordinator again at once. */
  seeBatch(batch: Batch, sentAt: number, result: BatchResult): boolean {
    const now = this.context.clock.now();
    this.#redisClock.read(batch, result.now, sentAt, now);
    this.#lastToken = Math.max(this.#lastToken, result.lastToken);
    if (result.epoch !== this.epoch) this.#report = [];
    else if (batch.report && batch.report === this.#report[0]) this.#report.shift();
    this.epoch = result.epoch;
    this.#steady = result.steady;

    const { standing } = result;
    if (standing) {
      this.#mark = { epoch: result.epoch, counter: result.lastToken };
      this.#standing = standing;
      this.#members = standing.members ?? this.#members;
      this.#viewFrom = sentAt;
      this.#viewMs = result.phase === "serving" ? Math.min(standing.viewUntil - result.now, this.maxTtlMs) : 0;
      for (const place of result.settled) this.ledger.settle(batch.unsettled?.[place] as LedgerEntry);
      if (batch.sweep) this.floors.forgetOld(now);
    }
    // A newcomer is admitted once a member shows that it has seen the roster with it.
    const newcomers = standing?.members !== undefined && this.others.length > 0;
    return this.reporting || newcomers || this.#redisClock.step !== undefined;
  }

  /** As `seeBatch`. The view is left to age, since the roster has not changed. */
  seeSteady(batch: Batch, sentAt: number, { now, lastToken }: SteadyResult): boolean {
    this.#redisClock.read(batch, now, sentAt, this.context.clock.now());
    this.#lastToken = Math.max(this.#lastToken, lastToken);
    this.#mark.counter = Math.max(this.#mark.counter, lastToken);
    return this.#redisClock.step !== undefined;
  }

  /** Returns false for a reply that nobody may hear of, since a report may have been made without it. */
  seeCall(reply: Reply): boolean {
    this.#lastToken = Math.max(this.#lastToken, reply.lastToken);
    if (reply.epoch === this.#mark.epoch && reply.epoch === this.epoch)
      this.#mark.counter = Math.max(this.#mark.counter, reply.lastToken);
    return reply.epoch === this.epoch;
  }

  /** Call it once no stream is left whose open has been sent. `unopened` are the rest. */
  startReport(unopened: LedgerEntry[], leaving: boolean): void {
    const sinceView = this.context.clock.now() - this.#viewFrom;
    const [leases, floors] = [this.ledger.list(unopened), this.floors.list()];
    this.#report = [];
    for (let first = 0; first === 0 || first < Math.max(leases.length, floors.length); first += REPORT_PART) {
      const last = first + REPORT_PART;
      this.#report.push({ leases: leases.slice(first, last), floors: floors.slice(first, last), leaving });
    }
    (this.#report.at(-1) as Report).view = {
      members: this.#members,
      validMs: Math.max(0, Math.floor(this.#viewMs * VIEW_SHARE - sinceView)),
      leftTtlMs: this.#standing?.leftTtlMs ?? 0,
      leftAgoMs: Math.floor(this.#standing ? this.#standing.leftAgoMs + sinceView : Number.MAX_SAFE_INTEGER),
    };
  }
}
