import type { Timing } from "./jobs/timing.js";
import type { Limits } from "./limits.js";
import type { InputOf, Loss, OperationName, ResultOf } from "./operations.js";
import type { Pause } from "./recovery/pause.js";
import type { Reason } from "./refusal.js";
import type { LockRequest } from "./request-table.js";
import type { Owner } from "./terms.js";

/** What the coordinator needs of Redis. Every method rejects with a `Refusal` when Redis cannot answer. */
export interface Store {
  /** Whether a restart of it loses nothing. */
  readonly durable: boolean;
  /** The store's id, by which clients tell that all their addresses lead to one store. */
  identify(): string;
  /** The ids of the other coordinators that have used the store in the last few seconds. */
  peers(): string[];
  /** After a rejection the batch may have been applied, or may be yet. */
  apply(batch: Batch): Promise<BatchResult | SteadyResult>;
  /** The same holds for a call. */
  call<Name extends OperationName>(call: Call<Name>): Promise<CallResult<Name>>;
  /** Whether the namespace has ever been used. Asking leaves no key. */
  exists(namespace: string): Promise<boolean>;
  /** The names of the store's namespaces, in no order. If there are over `most`, it gives more than that but not all. */
  namespaces(most: number): Promise<string[]>;
  /** Runs an operation that only reads, without joining the namespace. It shows what is stored, even after a loss. */
  peek<Name extends "listJobs" | "longWaits">(
    namespace: string,
    name: Name,
    input: InputOf<Name>,
  ): Promise<ResultOf<Name>>;
  /** Asking leaves no key. */
  condition(namespace: string, maxTtlMs: number): Promise<Condition>;
  /** Calls back, at best effort, when another coordinator asks this one to sweep a namespace. */
  onHint(coordinatorId: string, listener: (namespace: string) => void): void;
}

/** What would keep a Redis that answers from granting a lock. */
export interface Condition {
  full: boolean;
  /** If the namespace has never been used. */
  firstLockWaitMs: number;
}

/** The stream that a command comes from. Events come back under its handle. */
export interface Sender {
  readonly handle: number;
  readonly leaseId: string;
  readonly stream: number;
}

export type Command =
  | { type: "open"; ttlMs: number; graceMs: number; owner: Owner; requests: LockRequest[] }
  | { type: "keep_alive"; number: number }
  | { type: "acquire"; request: LockRequest }
  | { type: "release"; id: number }
  | { type: "drop" | "close" };

/**
 * What the coordinator remembers of a namespace. From it the store can tell that Redis has forgotten something.
 * docs/recovery.md explains the words, and times are by Redis's clock.
 */
export interface Known {
  namespace: string;
  /** Its id on the roster, with an `Identity`. */
  member: string;
  label: string;
  seat: string;
  maxTtlMs: number;
  /** The epoch in which its leases were opened, or 0 if it has seen none. */
  epoch: number;
  /** The highest token that it has seen. */
  lastToken: number;
  markEpoch: number;
  markCounter: number;
  /** From its last `Standing`. */
  seenAt?: number;
  viewUntil?: number;
  /** The latest that Redis's clock can show now, unless it has stepped. */
  clockBound?: number;
}

/** Redis's clock has stepped forward from `past` or earlier, since a reply in `epoch`. */
export interface ClockStep {
  past: number;
  epoch: number;
}

/** A lease that may hold locks, until it opens a later stream than this. */
export interface LedgerEntry {
  leaseId: string;
  stream: number;
  ttlMs: number;
  owner: Owner;
}

/** The last value of a sequence that was handed out, or a job's first unfinished time and its last pause or resume. */
export type Floor =
  | { name: string; last: string; block: boolean; idleMs: number }
  | { name: string; at?: number; timing?: Timing; pause: { paused: boolean; at: number; token: string } };

/** A part of what a coordinator tells a recovery, or leaves behind when it stops. Only the last part has the view. */
export interface Report {
  leases: LedgerEntry[];
  floors: Floor[];
  leaving: boolean;
  view?: { members: Record<string, string>; validMs: number; leftTtlMs: number; leftAgoMs: number };
}

/** Stands for all that the store checked in one batch, and for the times between which that need not be checked again. */
export type Steady = [fingerprint: string, from: number, to: number];

export interface Batch extends Known {
  /** Where other coordinators leave grants for these leases. */
  route: string;
  maxLeases: number;
  maxWaiters: number;
  sweep: boolean;
  /** Whether this coordinator has served a client here since the batch before. */
  used: boolean;
  /** Whether the last reply said that the namespace may never have been used. */
  unused: boolean;
  /** Of the roster in its view. */
  rosterVersion: number;
  step?: ClockStep;
  /** Only for a batch that has nothing but commands. */
  steady?: Steady;
  report?: Report;
  /** Entries of the ledger that it would like to forget. */
  unsettled?: LedgerEntry[];
  /** A coordinator to ask to join the namespace. */
  invite?: string;
  commands: { sender: Sender; command: Command }[];
}

export type StreamEvent = { handle: number } & (
  | { type: "opened" | "closed" | "expired" | "superseded" | "too_many_leases" }
  | { type: "renewed"; number: number }
  | { type: "granted"; id: number; token: number }
  | { type: "queued"; id: number; position: number }
  /** The oldest `count` of the releases under way are done. */
  | { type: "released"; count: number }
  | { type: "revoked"; id: number; byMaxHold: boolean }
  | { type: "busy" | "recovering" | "crowded" | "full" | "lost"; id: number }
  | { type: "other_limit"; id: number; limit: number }
);

/** For the metrics of these names, by label. */
export type Counts = Partial<Record<"losses" | "jobRuns" | "jobItems" | "commandRuns", Record<string, number>>> & {
  takeovers?: number;
  /** The first few of the `losses`. */
  lost?: Loss[];
};

/** A recovery is first `asking`, and then perhaps `rebuilding`. Outside one, a coordinator is `joining` until it is admitted. */
export type Phase = "asking" | "rebuilding" | "joining" | "serving";

export interface Reply {
  lastToken: number;
  epoch: number;
  now: number;
  phase: Phase;
  /** Absent while serving. */
  pause?: Pause;
  counts?: Counts;
}

/** The roster, as a normal reply shows it. */
export interface Standing {
  /** When this coordinator's entry was last written, and until when its view is valid. */
  seenAt: number;
  viewUntil: number;
  version: number;
  /** Each one's label by its id. Absent if the version is the one that the batch had. */
  members?: Record<string, string>;
  /** The longest TTL among the leases that only former members knew of. */
  leftTtlMs: number;
  /** Since a member last left. */
  leftAgoMs: number;
  /** Since any member last served a client. */
  unusedMs: number;
}

export interface BatchResult extends Reply {
  /** Names the Redis server that answered. */
  server: string;
  /** False when the epoch is another one, or while a recovery is asking. */
  applied: boolean;
  /** Why the latest recovery began, and how the latest one that has ended did. */
  cause: string;
  outcome: string;
  /** Absent in a recovery. */
  standing?: Standing;
  /** The places in `unsettled` of those that may be forgotten. */
  settled: number[];
  /** Until a sweep has work. Negative if the namespace has no leases. */
  nextSweepMs: number;
  /** Whether a sweep saw values that a later one must remove, such as the counters of sequences. */
  hasTtlValues: boolean;
  /** Only while serving. */
  steady?: Steady;
  events: StreamEvent[];
}

/** The batch only took and released locks that nobody else wanted. The rest is as in the result that gave its `steady`. */
export interface SteadyResult extends Pick<BatchResult, "lastToken" | "now" | "events"> {
  phase: "steady";
  pause?: undefined;
}

export interface Call<Name extends OperationName> extends Known {
  name: Name;
  input: InputOf<Name>;
}

export interface CallResult<Name extends OperationName> extends Reply {
  result: ResultOf<Name> | { refused: Reason; message?: string; limit?: keyof Limits };
}
