import { EventEmitter } from "node:events";
import { unlessAborted } from "./abort.js";
import {
  type HolderInfo,
  inspectLock,
  isTokenCurrent,
  type LockDetails,
  type LockInfo,
  listLocks,
  type RevokeOptions,
  revokeLock,
} from "./admin.js";
import { checkKeys, checkMs, checkType } from "./checks.js";
import { queueMicrotask } from "./clock.js";
import { Calls } from "./connection/calls.js";
import { Endpoints } from "./connection/endpoints.js";
import { Election } from "./election.js";
import {
  DeniedError,
  InvalidArgumentError,
  LockBusyError,
  type TenureError,
  UnavailableError,
  WaitTimeoutError,
} from "./errors.js";
import { checkHealth, type Health } from "./health.js";
import { Job } from "./jobs/job.js";
import { type OncePerOptions, oncePer } from "./jobs/once-per.js";
import type { JobOptions } from "./jobs/options.js";
import { type JobInfo, listJobs } from "./jobs/records.js";
import { Triggers } from "./jobs/triggers.js";
import { type Grant, lossOf } from "./lease/grant.js";
import { Lease, type LeaseObserver } from "./lease/lease.js";
import type { Lock } from "./lock.js";
import type { Locker } from "./locker.js";
import {
  type AcquireOptions,
  type ConnectOptions,
  checkAcquireOptions,
  checkConnectOptions,
  checkNames,
  TRY_OPTIONS,
  type TryOptions,
  WITH_LOCK_OPTIONS,
  type WithLockOptions,
} from "./options.js";
import { reenter } from "./reentry.js";
import { systemRuntime } from "./runtime.js";
import { isUnder, runBody, scopeHolding } from "./scope.js";
import { type Seedings, Sequence, type SequenceOptions } from "./sequence.js";
import { ThreadedLease } from "./thread/threaded-lease.js";
import { Tracing } from "./tracing.js";
import { type WatchOptions, type WatchTarget, watch } from "./watch.js";

const CLOSE_TIMEOUT_MS = 10_000;
const NO_OPTIONS: AcquireOptions = Object.freeze({});

export interface ClientEvents {
  /** A coordinator has opened or resumed the lease. */
  connected: [];
  /** The stream was interrupted, or a round of attempts failed. The client goes on trying while it has work. */
  disconnected: [error: TenureError];
  /** The `remainingMs` of held locks has been extended or cut. */
  deadline: [];
}

/** Several names are granted all at once or not at all, whatever their order. */
type Names = string | readonly string[];
type Body<Result> = (lock: Lock) => Result | PromiseLike<Result>;

/** Unless it is `lazy`, it rejects at once if no coordinator answers, or if one refuses the options. */
export async function connect(options: ConnectOptions = {}): Promise<Client> {
  checkConnectOptions(options);
  if (options.lazy) return new Client(options, undefined);
  return await new Promise((resolve, reject) => {
    const client: Client = new Client(options, async (error) => {
      // A coordinator that answers "Redis is away" is there, and waits will outlast the outage.
      if (!error || (error instanceof UnavailableError && error.reason !== "UNREACHABLE")) resolve(client);
      else if (error.reason === "PERMISSION_DENIED" && (await mayRead(client))) resolve(client);
      else client.close().then(() => reject(error));
    });
  });
}

/** A key with the read role cannot open a lease, and is still of use. */
async function mayRead(client: Client): Promise<boolean> {
  try {
    await client.locks().next();
    return true;
  } catch (error) {
    return !(error instanceof DeniedError);
  }
}

/** One lease, which any number of tasks may share. They exclude each other as other clients do. */
export class Client extends EventEmitter<ClientEvents> implements AsyncDisposable {
  readonly #calls: Calls;
  readonly #triggers = new Triggers();
  readonly #seedings: Seedings = new Map();
  readonly #lease: Lease | ThreadedLease;
  readonly #tracing: Tracing | undefined;
  /** For locks that are the client's own business, and get no spans. */
  readonly #locker: Locker = { acquire: async (name, options) => await this.#request(checked(name, options), options) };
  #closing: { grants: Grant[]; done: Promise<void> } | undefined;

  /** Use `connect`. */
  constructor({ tracing, ...options }: ConnectOptions, onFirstAnswer: ((error?: TenureError) => void) | undefined) {
    super();
    const answered = (error?: TenureError) => {
      onFirstAnswer?.(error);
      onFirstAnswer = undefined;
    };
    // Listeners run apart from the client's own work, so that one which throws or calls back in breaks nothing.
    const later = queueMicrotask;
    const endpoints = new Endpoints(options);
    this.#calls = new Calls(endpoints);
    this.#tracing = tracing && new Tracing(tracing);
    const observer: LeaseObserver = {
      connected: () => {
        later(() => this.emit("connected"));
        answered();
      },
      disconnected: (error) => later(() => this.emit("disconnected", error)),
      failed: (error) => {
        later(() => this.emit("disconnected", error));
        answered(error);
      },
      deadlineMoved: () => later(() => this.emit("deadline")),
    };
    this.#lease = options.renewInThread
      ? new ThreadedLease(options, observer)
      : new Lease(systemRuntime(endpoints), options, observer);
    const lease = this.#lease;
    if (lease instanceof Lease) void endpoints.storeCheck.run().then(() => this.#closing || lease.probe());
  }

  /** For the `tenure` command, which makes a few calls that are no part of the SDK. */
  static callsOf(client: Client): Calls {
    return client.#calls;
  }

  /** The TTL and the drop grace in force. Undefined until a coordinator has opened the lease. */
  get terms(): Readonly<{ ttlMs: number; graceMs: number }> | undefined {
    return this.#lease.terms;
  }

  /** Waits for the lock. The caller must release it, by `await using` or `release`. */
  acquire(name: Names, options: AcquireOptions = NO_OPTIONS): Promise<Lock> {
    // Not async: a second promise for each lock shows in the client's CPU time.
    try {
      return this.#acquire(checked(name, options), options);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  /** Resolves with null if the lock is held. Rejects with `UnavailableError` if nobody can tell. */
  async tryAcquire(name: Names, options: TryOptions = {}): Promise<Lock | null> {
    checkKeys(options, TRY_OPTIONS);
    try {
      return await this.#acquire(checked(name, options), { ...options, waitMs: 0 });
    } catch (error) {
      if (error instanceof LockBusyError) return null;
      throw error;
    }
  }

  /**
   * Runs `body` under the lock, and releases it after. If the lock was lost meanwhile, rejects with a
   * `LockLostError` that carries the body's result, unless the body threw.
   */
  withLock<Result>(name: Names, body: Body<Result>): Promise<Result>;
  withLock<Result>(name: Names, options: WithLockOptions | undefined, body: Body<Result>): Promise<Result>;
  async withLock<Result>(name: Names, second?: WithLockOptions | Body<Result>, third?: Body<Result>): Promise<Result> {
    const [options = {}, body] = typeof second === "function" ? [undefined, second] : [second, third];
    if (typeof body !== "function" || (third !== undefined && body !== third)) {
      throw new InvalidArgumentError("withLock needs a function as its last argument");
    }
    const names = checked(name, options, WITH_LOCK_OPTIONS);
    const around = options.reentrant && scopeHolding(this.#lease, names);
    if (around) return await reenter(around, names, options, (grant) => runBody(grant, body, "keep"));
    const grant = await this.#acquire(names, options);
    const tracing = this.#tracing;
    return await runBody(grant, tracing ? () => tracing.holding(grant, () => body(grant)) : body, "release");
  }

  /** Asks a coordinator now. An outage is an answer, so it does not reject. */
  health(): Promise<Health> {
    return checkHealth(this.#calls);
  }

  /** The locks that are held or awaited in this namespace, in no order. */
  async *locks(options: { prefix?: string } = {}): AsyncGenerator<LockInfo> {
    checkKeys(options, ["prefix"]);
    checkType("prefix", options.prefix, "string");
    yield* listLocks(this.#calls, options.prefix ?? "");
  }

  /** One lock, with up to `most` (by default 100) of its holders and of its waiters. */
  inspect(name: string, options: { most?: number } = {}): Promise<LockDetails> {
    return inspectLock(this.#calls, name, options);
  }

  /** Whether the token was that of a grant of the lock a moment ago. Only a guard can protect a write. */
  checkToken(name: string, token: bigint): Promise<boolean> {
    return isTokenCurrent(this.#calls, name, token);
  }

  /** Tells holders to let go, and resolves with them. Each grant ends when it is released, or after `timeLeftMs`. */
  revoke(name: string, options: RevokeOptions = {}): Promise<HolderInfo[]> {
    return revokeLock(this.#calls, name, options);
  }

  /** The present state of a lock, or of all under a prefix, and then each change. It ends when the client closes. */
  watch(target: WatchTarget, options: WatchOptions = {}): AsyncGenerator<LockInfo> {
    return watch(this.#calls, target, options);
  }

  /** An election under this lock's name. Nothing is sent yet. */
  election(name: string): Election {
    return new Election(this.#locker, this.#calls, name);
  }

  /** A counter that starts above what `seed` reads. */
  sequence(name: string, options: SequenceOptions): Sequence {
    return new Sequence({ client: this.#locker, calls: this.#calls, seedings: this.#seedings }, name, options);
  }

  /** With `produce` or `consume`, this process works on the job until it is closed. With no options it only refers to it. */
  job<Item = unknown>(name: string, options: JobOptions<Item> = {}): Promise<Job<Item>> {
    return Job.open(
      { client: this.#locker, calls: this.#calls, triggers: this.#triggers, tracing: this.#tracing },
      name,
      options,
    );
  }

  /** The jobs of this namespace, in no order. */
  jobs(): AsyncGenerator<JobInfo> {
    return listJobs(this.#calls);
  }

  /** True for one caller in each period, which should then do the work. */
  oncePer(name: string, options: OncePerOptions): Promise<boolean> {
    return oncePer(this.#calls, name, options);
  }

  /**
   * Ends every wait, watch and job, and tells every holder that its lock is lost. A lock stays taken until its
   * `withLock`, `await using` or job item has ended, or for `timeoutMs` (by default 10 s). Safe to call twice.
   */
  async close(options: { timeoutMs?: number } = {}): Promise<void> {
    // As a listener for a signal, it is given the signal's name.
    const { timeoutMs = CLOSE_TIMEOUT_MS } = options ?? {};
    checkMs("timeoutMs", timeoutMs);
    const { grants, done } = this.#closing ?? this.#beginClosing(timeoutMs);
    if (!isUnder(grants)) await done;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #beginClosing(timeoutMs: number): { grants: Grant[]; done: Promise<void> } {
    const grants = this.#lease.stopAcquiring();
    for (const grant of grants) grant.markStopping(lossOf(grant, "the client was closed"), timeoutMs);
    const stopped = Promise.all(grants.map((grant) => grant.stopped()));
    // Set before any listener runs, since one may call `close` too.
    this.#closing = { grants, done: stopped.then(() => this.#lease.close()) };
    for (const grant of grants) grant.announceLoss();
    for (const grant of grants) if (!grant.scoped) void grant.release();
    this.#calls.close();
    return this.#closing;
  }

  #acquire(names: string[], options: AcquireOptions): Promise<Grant> {
    const grant = this.#tracing
      ? this.#tracing.acquire(names, () => this.#request(names, options))
      : this.#request(names, options);
    if (!options.waitMs || !scopeHolding(this.#lease, names)) return grant;
    return grant.catch((error) => {
      if (error instanceof WaitTimeoutError)
        error.message +=
          ", in a withLock around this call. To share that one's grant, use withLock with reentrant: true";
      throw error;
    });
  }

  #request(names: string[], options: AcquireOptions): Promise<Grant> {
    // A wait outlasts the refusal of a client that has not found its store yet, and a try would not.
    const check = options.waitMs === 0 && this.#calls.endpoints.storeCheck.pending();
    if (!check) return this.#lease.acquire(names, options);
    return unlessAborted([options.signal], check).then(() => this.#lease.acquire(names, options));
  }
}

function checked(name: Names, options: AcquireOptions, keys?: string[]): string[] {
  const names = checkNames(name);
  checkAcquireOptions(options, keys);
  return names;
}
