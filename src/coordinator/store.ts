/** What the coordinator needs of Redis. Every method rejects with a `Refusal` when Redis cannot answer. */
export interface Store {
  /** After a rejection the batch may have been applied, or may be yet. */
  apply(batch: Batch): Promise<BatchResult>;
  listLocks(namespace: string, prefix: string, cursor: string): Promise<LockPage>;
  /** Calls back, at best effort, when a namespace has grants for this coordinator to collect. */
  onHint(coordinatorId: string, listener: (namespace: string) => void): void;
}

export interface Owner {
  host: string;
  pid: number;
  label: string;
}

// Request ids travel as text, since Lua is slow to print numbers.
export type ListedRequest = [id: string, name: string, noWait: boolean, token: number];

export type Command =
  | [kind: "open", ttlMs: number, graceMs: number, ownerJson: string, requests: ListedRequest[]]
  | [kind: "keep_alive", number: number]
  | [kind: "acquire", ids: string[], names: string[], noWait: boolean]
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
  /** Four values for each event: its `EventKind`, a handle, a request id or keepalive number, and a token,
   * a position, or for "released" how many of the oldest releases are done. */
  events: (string | number)[];
}

export interface Holder {
  token: number;
  leaseId: string;
  owner?: Owner;
  ageMs: number;
  timeLeftMs: number;
}

export interface LockPage {
  locks: { name: string; waiters: number; holders: Holder[] }[];
  /** Empty on the last page. */
  cursor: string;
}
