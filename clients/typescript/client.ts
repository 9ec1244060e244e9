import { EventEmitter } from "node:events";
import { type LockInfo, listLocks } from "./admin.js";
import { Endpoints } from "./connection/endpoints.js";
import {
  ClientClosedError,
  DeniedError,
  InvalidArgumentError,
  LockBusyError,
  type TenureError,
  UnavailableError,
} from "./errors.js";
import type { Grant } from "./lease/grant.js";
import { Lease } from "./lease/lease.js";
import type { Lock } from "./lock.js";
import {
  type AcquireOptions,
  type ConnectOptions,
  checkAcquireOptions,
  checkConnectOptions,
  checkKeys,
  checkName,
  checkType,
  type TryOptions,
} from "./options.js";

export interface ClientEvents {
  /** A coordinator has opened or resumed the lease. */
  connected: [];
  /** The stream was interrupted, or a round of attempts failed. The client goes on trying while it has work. */
  disconnected: [error: TenureError];
  /** The `remainingMs` of held locks has been extended or cut. */
  deadline: [];
}

type Body<Result> = (lock: Lock) => Result | PromiseLike<Result>;

/** Rejects at once if no coordinator answers, or if one refuses the options. */
export async function connect(options: ConnectOptions = {}): Promise<Client> {
  checkConnectOptions(options);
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

/** One lease, which any number of tasks may share. They exclude each other, as locks are not re-entrant. */
export class Client extends EventEmitter<ClientEvents> implements AsyncDisposable {
  readonly #endpoints: Endpoints;
  readonly #lease: Lease;

  /** Use `connect`. */
  constructor(options: ConnectOptions, onFirstAnswer: ((error?: TenureError) => void) | undefined) {
    super();
    const answered = (error?: TenureError) => {
      onFirstAnswer?.(error);
      onFirstAnswer = undefined;
    };
    // Listeners run apart from the client's own work, so that one which throws or calls back in breaks nothing.
    const later = queueMicrotask;
    this.#endpoints = new Endpoints(options);
    this.#lease = new Lease(this.#endpoints, options, {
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
    });
    this.#lease.probe();
  }

  /** The TTL and the drop grace in force. Undefined until a coordinator has opened the lease. */
  get terms(): Readonly<{ ttlMs: number; graceMs: number }> | undefined {
    return this.#lease.terms;
  }

  /** Waits for the lock. The caller must release it, by `await using` or `release`. */
  async acquire(name: string, options: AcquireOptions = {}): Promise<Lock> {
    return await this.#acquire(name, options);
  }

  /** Resolves with null if the lock is held. Rejects with `UnavailableError` if nobody can tell. */
  async tryAcquire(name: string, options: TryOptions = {}): Promise<Lock | null> {
    checkKeys(options, ["signal"]);
    try {
      return await this.#acquire(name, { ...options, waitMs: 0 });
    } catch (error) {
      if (error instanceof LockBusyError) return null;
      throw error;
    }
  }

  /**
   * Runs `body` under the lock, and releases it after. If the lock was lost meanwhile, rejects with a
   * `LockLostError` that carries the body's result, unless the body threw.
   */
  withLock<Result>(name: string, body: Body<Result>): Promise<Result>;
  withLock<Result>(name: string, options: AcquireOptions | undefined, body: Body<Result>): Promise<Result>;
  async withLock<Result>(name: string, second?: AcquireOptions | Body<Result>, third?: Body<Result>): Promise<Result> {
    const [options = {}, body] = typeof second === "function" ? [undefined, second] : [second, third];
    if (typeof body !== "function" || (third !== undefined && body !== third)) {
      throw new InvalidArgumentError("withLock needs a function as its last argument");
    }
    const grant = await this.#acquire(name, options);
    // Another body may have blocked the event loop since the grant.
    if (!grant.held) throw grant.loss;
    let result: Result;
    try {
      result = await body(grant);
    } finally {
      await grant.release();
    }
    if (grant.loss) throw Object.assign(grant.loss, { result });
    return result;
  }

  /** The locks that are held or awaited in this namespace, in no order. */
  async *locks(options: { prefix?: string } = {}): AsyncGenerator<LockInfo> {
    checkKeys(options, ["prefix"]);
    checkType("prefix", options.prefix, "string");
    if (this.#lease.closed) throw new ClientClosedError();
    yield* listLocks(this.#endpoints, options.prefix ?? "");
  }

  /** Frees every lock, telling its holder that it is lost, and ends every wait. Safe to call twice. */
  async close(): Promise<void> {
    this.#endpoints.discard();
    await this.#lease.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #acquire(name: string, options: AcquireOptions): Promise<Grant> {
    checkName(name);
    checkAcquireOptions(options);
    return this.#lease.acquire(name, options);
  }
}
