import type { Limits } from "./limits.js";
import type { InputOf, OperationName, ResultOf } from "./operations.js";
import type { Reason } from "./refusal.js";
import type { LockRequest } from "./request-table.js";
import type { Owner } from "./terms.js";

/** What the coordinator needs of Redis. Every method rejects with a `Refusal` when Redis cannot answer. */
export interface Store {
  /** After a rejection the batch may have been applied, or may be yet. */
  apply(batch: Batch): Promise<BatchResult>;
  /** The same holds for a call. */
  call<Name extends OperationName>(call: Call<Name>): Promise<CallResult<Name>>;
  /** Whether the namespace has ever been used. Asking leaves no key. */
  exists(namespace: string): Promise<boolean>;
  /** Calls back, at best effort, when a namespace has grants for this coordinator to collect. */
  onHint(coordinatorId: string, listener: (namespace: string) => void): void;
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

/** What the coordinator remembers of a namespace. From it the store can tell that Redis has forgotten something. */
interface Known {
  namespace: string;
  /** The epoch in which its leases were opened, or 0 if it has seen none. */
  epoch: number;
  /** The highest token that it has seen. */
  lastToken: number;
  maxTtlMs: number;
}

export interface Batch extends Known {
  /** Where other coordinators leave grants for these leases. */
  route: string;
  maxLeases: number;
  maxWaiters: number;
  sweep: boolean;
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
export type Counts = Partial<Record<"losses" | "jobRuns" | "jobItems", Record<string, number>>> & {
  takeovers?: number;
};

export interface Reply {
  lastToken: number;
  /** Why the epoch began. */
  cause: string;
  /** Until grants resume. */
  recoveryMs: number;
  counts?: Counts;
}

export interface BatchResult extends Reply {
  /** False when the epoch is another one, or in the first second of a recovery. */
  applied: boolean;
  epoch: number;
  /** Until requests are answered again. */
  silenceMs: number;
  /** Until a sweep has work. Negative if the namespace has no leases. */
  nextSweepMs: number;
  /** Whether a sweep saw values that a later one must remove, such as the counters of sequences. */
  hasTtlValues: boolean;
  events: StreamEvent[];
}

export interface Call<Name extends OperationName> extends Known {
  name: Name;
  input: InputOf<Name>;
}

export interface CallResult<Name extends OperationName> extends Reply {
  result: ResultOf<Name> | { refused: Reason; message?: string; limit?: keyof Limits };
}
