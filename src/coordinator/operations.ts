// Everything that the store does outside a batch, with the input and the result of each.
//
// Times are in ms since 1970, by Redis's clock. A token in a result is decimal text. A cursor is "0" at both ends of a list.

import type { LossReason } from "../telemetry/metrics.js";
import type { Timing } from "./jobs/timing.js";
import type { Owner } from "./terms.js";

type Operation<Input, Result = object> = { input: Input; result: Result };

export interface Operations {
  /** Does nothing. Its reply says whether grants are paused. */
  ping: Operation<object>;
  listLocks: Operation<{ prefix: string; cursor: string }, LockPage>;
  inspectLock: Operation<{ name: string; most: number }, { lock: LockState; queue: RequestState[]; now?: number }>;
  checkToken: Operation<{ name: string; token: bigint }, { current: boolean }>;
  revoke: Operation<{ name: string; tokens: bigint[] }, { revoked: RequestState[] }>;
  overview: Operation<object, Overview>;
  fullness: Operation<object, { full: boolean }>;
  /** One step of a search. It counts all the names with `text` that it meets, and gives `most` of each kind. */
  findLocks: Operation<
    { text: string; cursor: string; most: number },
    { cursor: string; matches: number; awaited: string[]; others: string[] }
  >;
  /** The lock named `text`, then awaited locks with `text` in their names, then those of `names` that are in use. */
  pickLocks: Operation<
    { text: string; names: string[]; most: number },
    { locks: (LockState & { queue: RequestState[] })[]; moreAwaited: boolean }
  >;
  longWaits: Operation<{ leastMs: number; cursor: string }, { cursor: string; locks: AwaitedLock[] }>;

  startWatch: Operation<Watched & { maxPrefixes: number }, Position>;
  snapshot: Operation<{ name?: string; prefix?: string; cursor: string }, LockPage & { at: Position }>;
  /** Also keeps the given watches registered, and asks for a hint. `registeredAt` is the oldest registration of any. */
  follow: Operation<
    Watched & { after: Position; registeredAt: number },
    { changes: LockState[]; more: boolean; now: number }
  >;

  /** With no `last`, the sequence needs a seed. */
  takeValues: Operation<NextValues & { idleMs: number; seedLock: string; maxValues: number }, { last?: string }>;
  /** With a `caller`, work that is due is recorded as begun. */
  oncePer: Operation<
    Period & { name: string; token?: bigint; caller?: bigint; record: boolean; force: boolean; maxValues: number },
    { due: boolean }
  >;
  /** The result has the run, unless its end was known already. */
  endCommand: Operation<CommandEnd, { run?: Omit<CommandRun, "name" | "running"> }>;
  /** Without a name: the latest run of each of the `most` names that began last. */
  listCommands: Operation<{ name?: string; most: number }, { runs: CommandRun[] }>;

  /** `owed` has the first time that the job had not finished when Redis lost it, under each `timing` or under any. */
  readTiming: Operation<
    { name: string },
    { now: number; seen?: Timing; nextAt?: number; owed: { at: number; timing?: Timing }[] }
  >;
  /** It is `stale`, and changes nothing, if the stored timing is no longer the one `seen`. */
  defineJob: Operation<
    JobSettings & NewJob & { name: string; seen?: Timing; timing: Timing; nextAt?: number },
    { stale?: boolean }
  >;
  /** With the `receipt` of an earlier answer, the run is made again only if Redis may have lost it since. */
  trigger: Operation<
    RunQuery &
      NewJob & { request: string; key?: string; items?: string[]; receipt?: string; trace?: string; maxQueued: number },
    { created: boolean; receipt: string; undefined?: boolean }
  >;
  retry: Operation<RunQuery & { maxQueued: number }, { runId: string }>;
  cancel: Operation<RunQuery, { runId: string }>;
  pauseJob: Operation<{ name: string; paused: boolean }>;
  failClaim: Operation<{ name: string; claimToken: bigint; message: string; final: boolean }, { claim: ClaimState }>;
  listClaims: Operation<{ name: string }, { claims: ClaimState[] }>;
  reportProgress: Operation<Progress>;
  deleteJob: Operation<{ name: string }>;
  work: Operation<WorkRequest, { claim?: Claim; due?: Due; idle?: Idle }>;
  /** With no `names`, any job may have changed. It asks for a hint at the next change. */
  changedJobs: Operation<{ after?: JobsPosition }, { names?: string[]; at: JobsPosition; now: number }>;
  tick: Operation<Tick>;
  addItems: Operation<ItemChunk & { maxItems: number }>;
  listJobs: Operation<{ cursor: string }, { cursor: string; jobs: JobRecord[] }>;
  listRuns: Operation<RunQuery, { runs: RunRecord[] }>;
  listSetAside: Operation<RunQuery & { offset: number }, { runId: string; items: { text: string; error: string }[] }>;
}

export type OperationName = keyof Operations;
export type InputOf<Name extends OperationName> = Operations[Name]["input"];
export type ResultOf<Name extends OperationName> = Operations[Name]["result"];

/** A grant, or a waiter, whose token is "0". */
export interface RequestState {
  token: string;
  leaseId: string;
  /** Absent if Redis has evicted the lease's key. */
  owner?: Owner;
  ageMs: number;
  timeLeftMs: number;
  weight: number;
  limit: number;
  value?: string;
  revoked: boolean;
}

export interface LockState {
  name: string;
  limit: number;
  waiters: number;
  holderCount: number;
  holders: RequestState[];
}

/** `arrival` tells a request for several names from its lease's other requests. */
export interface AwaitedLock extends LockState {
  queue: (RequestState & { arrival: string })[];
}

/** A grant that was taken from its holder. */
export interface Loss {
  at: number;
  name: string;
  token: string;
  owner?: Owner;
  reason: LossReason;
  heldMs?: number;
}

interface LockPage {
  cursor: string;
  locks: LockState[];
}

/** For the status page. */
export interface Overview {
  lockCount: number;
  leases: { id: string; owner?: Owner; ttlMs?: number; timeLeftMs: number; requests: number }[];
  leaseCount: number;
  handoffs: {
    at: number;
    name: string;
    token: string;
    owner?: Owner;
    waitedMs: number;
    heldMs?: number;
    cause?: string;
  }[];
  /** The oldest first. */
  lost: Loss[];
  now?: number;
  lastToken?: string;
  maxTtlMs?: number;
}

export interface Watched {
  names: string[];
  prefixes: string[];
}

/** A place in a namespace's log of changes, and Redis's time there. */
export interface Position {
  epoch: string;
  revision: number;
  now: number;
}

export interface NextValues {
  name: string;
  count: number;
  block: boolean;
  idleMs?: number;
  seed?: { highest: bigint; token: bigint };
}

interface Period {
  periodMs: number;
  waitedMs: number;
  earlyMs: number;
  skippedMs: number;
}

export interface CommandEnd {
  name: string;
  token: bigint;
  exitStatus: number;
  error?: string;
}

/** A run of `tenure run --once-per`. If it has neither ended nor is running, its host died or lost touch. */
export interface CommandRun {
  name: string;
  token: string;
  owner?: Owner;
  startedAt: number;
  endedAt?: number;
  exitStatus?: number;
  error?: string;
  running: boolean;
  forced: boolean;
}

/** For an operation that makes the job if there is none. */
export interface NewJob {
  defaults: JobSettings;
  maxJobs: number;
}

export interface JobSettings {
  catchUpMs?: number;
  maxAttempts?: number;
  backoffMs?: number;
  skipInDoubt?: boolean;
}

/** With no `runId`, an operation takes the latest run that it suits. */
interface RunQuery {
  name: string;
  runId?: string;
}

export interface WorkRequest {
  name: string;
  workerToken: bigint;
  produces: boolean;
  batchSize: number;
  leaving: boolean;
  report?: { claimToken: bigint; count: number; error?: string; failures: Failure[] };
}

export interface Failure {
  index: number;
  error: string;
}

export interface Progress {
  name: string;
  workerToken: bigint;
  claimToken: bigint;
  index: number;
  elapsedMs: number;
  failures: Failure[];
}

/** What a worker is doing. `size` is 0 for a producer, and `item` is absent unless it is known. */
export interface ClaimState {
  token: string;
  runId: string;
  owner?: Owner;
  size: number;
  item?: string;
  attempt: number;
  ageMs: number;
}

export interface ItemChunk {
  name: string;
  workerToken: bigint;
  claimToken: bigint;
  offset: number;
  items: string[];
}

export interface Claim {
  token: string;
  runId: string;
  scheduledAt?: number;
  key?: string;
  produces?: boolean;
  /** The trigger's trace context, as JSON. */
  trace?: string;
  /** The failed attempts to produce the run. */
  attempts: number;
  /** `copy` counts the run's equal items, from 1. */
  items: { text: string; failures: number; copy: number }[];
}

/** The worker will find nothing before `endsAt`, unless `changedJobs` names its job. */
export interface Idle {
  now: number;
  endsAt: number;
}

/** A place among the changes to a namespace's jobs. */
export interface JobsPosition {
  epoch: string;
  token: string;
}

/** A scheduled time has come. */
export interface Due extends Timing, Pick<JobSettings, "catchUpMs" | "skipInDoubt"> {
  nextAt: number;
  /** Every time up to this has run or been skipped. */
  doneUntil: number;
  /** Redis could have forgotten that a time up to this ran. */
  lostUntil: number;
  now: number;
}

/** The scheduled times from `first` to `last`, none of which will run. */
export interface Skip {
  runId: string;
  first: number;
  last: number;
  reason: string;
}

/** Moves a schedule on to `nextAt`, and starts the run of `scheduledAt` if there is one. */
export interface Tick extends RunQuery {
  due: Due;
  skips: Skip[];
  scheduledAt?: number;
  nextAt?: number;
}

export interface RunRecord {
  id: string;
  /** Counts the job's runs. */
  number: number;
  state: "queued" | "running" | "succeeded" | "failed" | "cancelled" | "skipped";
  sealed: boolean;
  cancelled?: boolean;
  scheduledAt?: number;
  skippedUntil?: number;
  key?: string;
  createdAt: number;
  startedAt?: number;
  endedAt?: number;
  total: number;
  done: number;
  setAside: number;
  retries: number;
  error?: string;
  workers: { owner: Owner }[];
}

export interface JobRecord extends Timing {
  name: string;
  nextAt?: number;
  workers: number;
  queuedRuns: number;
  failedRuns: number;
  paused: boolean;
  /** It has only been triggered. */
  undefined?: boolean;
  succeededAt?: number;
  /** How long the last successful run took that produced its own list. */
  tookMs?: number;
  /** See lua/jobs/delays.lua. */
  overdueMs?: number;
  stalledMs?: number;
  current?: RunRecord;
  last?: RunRecord;
}
