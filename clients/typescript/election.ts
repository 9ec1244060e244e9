import { onAbort } from "./abort.js";
import { inspectLock, type LockInfo } from "./admin.js";
import { checkKeys, checkName, checkText } from "./checks.js";
import type { Calls } from "./connection/calls.js";
import { InvalidArgumentError, LockLostError, UnavailableError } from "./errors.js";
import { type Grant, lossOf } from "./lease/grant.js";
import type { Lock } from "./lock.js";
import type { Locker } from "./locker.js";
import type { AcquireOptions } from "./options.js";
import { runBody } from "./scope.js";
import { type WatchOptions, watch } from "./watch.js";

export interface Leader {
  /** What it gave to `campaign` or `lead`, such as its address. */
  value: string;
  /** Higher than that of every earlier leader. */
  token: bigint;
  host: string;
  pid: number;
  label: string;
}

/** Lead only while `held` is true. `signal` aborts when the lead is lost. */
export interface Leadership extends Lock {
  readonly value: string;
  /** The same as `release`. */
  resign(): Promise<void>;
}

export type CampaignOptions = Pick<AcquireOptions, "waitMs" | "signal" | "onQueued" | "maxHoldMs">;
export type LeadOptions = Omit<CampaignOptions, "waitMs">;

/** The longest that a timer takes. */
const UNTIL_THE_BODY_ENDS_MS = 2 ** 31 - 1;

/** An exclusive lock whose holder shows a value to everyone else. */
export class Election {
  readonly #client: Locker;
  readonly #calls: Calls;

  constructor(
    client: Locker,
    calls: Calls,
    readonly name: string,
  ) {
    checkName(name);
    this.#client = client;
    this.#calls = calls;
  }

  /** Resolves once this candidate leads. Candidates lead in the order in which they came. */
  async campaign(value: string, options: CampaignOptions = {}): Promise<Leadership> {
    checkText("a value", value, 0, 1_024);
    checkKeys(options, ["waitMs", "signal", "onQueued", "maxHoldMs"]);
    return asLeadership(await this.#client.acquire(this.name, { ...options, value }), value);
  }

  /**
   * Runs `body` for each term that this candidate wins, and campaigns again after each loss. It resolves when a body
   * returns while it leads, when `signal` aborts, or when the client closes. The last two end the term as a loss does.
   */
  async lead(value: string, body: (term: Leadership) => unknown, options: LeadOptions = {}): Promise<void> {
    checkText("a value", value, 0, 1_024);
    checkKeys(options, ["signal", "onQueued", "maxHoldMs"]);
    if (typeof body !== "function") throw new InvalidArgumentError("lead needs a function after its value");
    const { signal } = options;
    const stopped = () => signal?.aborted || this.#calls.closed.aborted;
    while (!stopped()) {
      const grant = await this.#client.acquire(this.name, { ...options, value }).catch((error) => {
        if (!stopped() && !(error instanceof LockLostError)) throw error;
      });
      if (grant && (await serveTerm(grant, () => body(asLeadership(grant, value)), signal))) return;
    }
  }

  /** Null if nobody leads. Rejects with `UnavailableError` if nobody can tell. */
  async leader(): Promise<Leader | null> {
    const lock = await inspectLock(this.#calls, this.name, { most: 1 });
    if (lock.holderCount > 0 || lock.recoveryMs === 0) return leaderOf(lock);
    throw new UnavailableError(
      "Redis may have lost data, and no leader has come back yet",
      "RECOVERING",
      lock.recoveryMs,
    );
  }

  /** The present leader or null, and then each change. */
  async *watch(options: WatchOptions = {}): AsyncGenerator<Leader | null> {
    let last: bigint | null | undefined;
    for await (const lock of watch(this.#calls, this.name, options)) {
      const leader = leaderOf(lock);
      if ((leader?.token ?? null) === last) continue;
      last = leader?.token ?? null;
      yield leader;
    }
  }
}

function asLeadership(lock: Lock, value: string): Leadership {
  return Object.assign(lock, { value, resign: () => lock.release() });
}

/** Resolves with whether the body ended while it led. What it throws after a loss is taken to be its way of stopping. */
async function serveTerm(grant: Grant, body: () => unknown, signal: AbortSignal | undefined): Promise<boolean> {
  const stop = () => {
    grant.markStopping(lossOf(grant, "its candidate was stopped"), UNTIL_THE_BODY_ENDS_MS);
    grant.announceLoss();
  };
  if (signal?.aborted) stop();
  const stopListening = signal && onAbort(signal, stop);
  try {
    await runBody(grant, body, "release");
    return true;
  } catch (error) {
    if (!grant.loss) throw error;
    return false;
  } finally {
    stopListening?.();
  }
}

function leaderOf({ holders: [holder] }: LockInfo): Leader | null {
  if (!holder) return null;
  const { value, token, host, pid, label } = holder;
  return { value, token, host, pid, label };
}
