import { randomBytes } from "node:crypto";
import { types } from "node:util";
import { toDuration } from "../../../proto/typescript/duration.js";
import { JobServiceService } from "../../../proto/typescript/gen/tenure/v1/job.js";
import { checkKeys, checkMs, checkName, checkSignal, checkType, toToken, YEAR_MS } from "../checks.js";
import type { Calls } from "../connection/calls.js";
import { InvalidArgumentError } from "../errors.js";

export interface OncePerOptions {
  /** How often the work should be done. */
  periodMs: number;
  /** A grant of the lock of the same name. If it has ended, the call raises `LockLostError` and records nothing. */
  lock?: { token: bigint | number | string };
  /** When the caller's own clock started this attempt, if it has since had to wait, as for the lock. Default: now. */
  dueAt?: Date;
  /** Only asks whether the work is due, and records nothing. */
  peek?: boolean;
  /** Ends the wait for a recovery or an outage. */
  signal?: AbortSignal;
}

/** `history` is for `tenure run`. */
export async function oncePer(
  calls: Calls,
  name: string,
  options: OncePerOptions,
  history = { record: false, force: false },
): Promise<boolean> {
  checkName(name);
  checkKeys(options, ["periodMs", "lock", "dueAt", "peek", "signal"]);
  const { periodMs, lock, dueAt, peek, signal } = options;
  checkMs("periodMs", periodMs ?? Number.NaN, YEAR_MS);
  checkType("peek", peek, "boolean");
  checkSignal(signal);
  if (dueAt !== undefined && !(types.isDate(dueAt) && Number.isFinite(dueAt.getTime()))) {
    throw new InvalidArgumentError("dueAt must be a valid Date");
  }
  const token = lock === undefined ? undefined : toToken(lock?.token);
  const request = {
    ...history,
    name,
    period: toDuration(periodMs),
    token: peek ? undefined : token,
    requestId: peek ? 0n : randomBytes(8).readBigUInt64BE() | 1n,
    // Read again for each attempt, since the call may wait out an outage.
    get waited() {
      return dueAt && toDuration(Math.max(0, Date.now() - dueAt.getTime()));
    },
  };
  return (await calls.retrying(JobServiceService.oncePer, request, signal)).due;
}
