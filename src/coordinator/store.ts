/** What the coordinator needs of Redis. Every method rejects with a `Refusal` when Redis cannot answer. */
export interface Store {
  /** After a rejection the batch may have been applied, or may be yet. */
  apply(batch: Batch): Promise<BatchResult>;
  /** The same holds for a call. */
  call(subject: Subject, call: Call): Promise<CallResult>;
  /** Whether the namespace has ever been used. Asking leaves no key. */
  exists(namespace: string): Promise<boolean>;
  /** Calls back, at best effort, when a namespace has grants for this coordinator to collect. */
  onHint(coordinatorId: string, listener: (namespace: string) => void): void;
}

export interface Owner {
  host: string;
  pid: number;
  label: string;
}

// Request ids travel as text, since Lua is slow to print numbers.
export type ListedRequest = [id: string, name: string, noWait: boolean, token: number, kindJson: string];

export type Command =
  | [kind: "open", ttlMs: number, graceMs: number, ownerJson: string, requests: ListedRequest[]]
  | [kind: "keep_alive", number: number]
  | [kind: "acquire", ids: string[], names: string[], noWait: boolean, kindJson: string]
  | [kind: "release", ids: string[]]
  | [kind: "drop"]
  | [kind: "close"];

/** Consecutive commands from one stream. Events come back under its handle. */
export type Run = [handle: number, leaseId: string, stream: number, commands: Command[]];

export interface Batch {
  namespace: string;
  /** The epoch in which the runs' leases were opened, or 0 if this coordinator has seen none. */
  epoch: number;
  /** The highest token that this coordinator has seen here. */
  lastToken: number;
  /** Where other coordinators leave grants for these leases. */
  route: string;
  maxTtlMs: number;
  maxLeases: number;
  maxWaiters: number;
  sweep: boolean;
  runs: Run[];
}

export type EventKind =
  | "opened"
  | "renewed"
  | "closed"
  | "expired"
  | "superseded"
  | "too_many_leases"
  | "granted"
  | "queued"
  | "released"
  | "busy"
  | "recovering"
  | "crowded"
  | "full"
  | "other_limit"
  | "revoked"
  | "lost";

export interface BatchResult {
  /** False when the epoch is another one, or in the first second of a recovery. */
  applied: boolean;
  epoch: number;
  lastToken: number;
  /** Why the epoch began. */
  cause: string;
  /** Until requests are answered again. */
  silenceMs: number;
  /** Until grants resume. */
  recoveryMs: number;
  /** Until a sweep has work. Negative if the namespace has no leases. */
  nextSweepMs: number;
  /** Whether a sweep saw values that a later one must remove, such as the counters of sequences. */
  hasMemos: boolean;
  /** Four values for each event: its `EventKind`, a handle, a request id or keepalive number, and a token, a
   * position or a limit. For "released" it is how many of the oldest releases are done, and for "revoked" 1 if the
   * maximum hold ran out. Events with the handle 0 are for the metrics: "takeover", or "loss_" and a reason. */
  events: (string | number)[];
}

/** A script of operations. See src/redis/lua/store/operations.lua. */
export type Subject = "locks" | "sequences" | "jobs";

export interface Operation {
  operation: string;
  [argument: string]: unknown;
}

export type Call = Operation & Pick<Batch, "namespace" | "epoch" | "lastToken" | "maxTtlMs">;

export interface CallResult extends Pick<BatchResult, "lastToken" | "cause" | "recoveryMs"> {
  /** With `refused`, a `Reason`, it says why not. */
  result: { refused?: string; message?: string; limit?: string };
  /** For the metrics of these names, by label. */
  counts: Partial<Record<"losses" | "jobRuns" | "jobItems", Record<string, number>>>;
}

/** Lua's JSON cannot tell an empty list from an empty object. */
export type LuaList<Entry> = Entry[] | Record<string, never>;

export function fromLua<Entry>(list: LuaList<Entry>): Entry[] {
  return Array.isArray(list) ? list : [];
}
