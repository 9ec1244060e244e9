import { checkKeys, checkMs, checkName, checkSignal, YEAR_MS } from "../checks.js";
import type { Calls } from "../connection/calls.js";
import { toDuration } from "../duration.js";
import { JobServiceService } from "../gen/tenure/v1/job.js";

export interface OncePerOptions {
  /** It is due after this long, less a quarter of it or a minute, whichever is shorter. */
  periodMs: number;
  /** A grant of the lock of the same name. */
  lock?: { token: bigint };
  signal?: AbortSignal;
}

export async function oncePer(calls: Calls, name: string, options: OncePerOptions): Promise<boolean> {
  checkName(name);
  checkKeys(options, ["periodMs", "lock", "signal"]);
  checkMs("periodMs", options.periodMs ?? Number.NaN, YEAR_MS);
  checkSignal(options.signal);
  const request = {
    name,
    period: toDuration(options.periodMs),
    token: options.lock?.token,
    requestId: 0n,
    waited: undefined,
  };
  return (await calls.patiently(JobServiceService.oncePer, request, options.signal)).due;
}
