import { inspectLock, type LockInfo } from "./admin.js";
import { checkKeys, checkName, checkText } from "./checks.js";
import type { Calls } from "./connection/calls.js";
import { UnavailableError } from "./errors.js";
import type { Lock } from "./lock.js";
import type { Locker } from "./locker.js";
import type { AcquireOptions } from "./options.js";
import { type WatchOptions, watch } from "./watch.js";

export interface Leader {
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
  resign(): Promise<void>;
}

export type CampaignOptions = Pick<AcquireOptions, "waitMs" | "signal" | "onQueued" | "maxHoldMs">;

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
    const lock = await this.#client.acquire(this.name, { ...options, value });
    return Object.assign(lock, { value, resign: () => lock.release() });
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

function leaderOf({ holders: [holder] }: LockInfo): Leader | null {
  if (!holder) return null;
  const { value, token, host, pid, label } = holder;
  return { value, token, host, pid, label };
}
