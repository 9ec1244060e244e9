import type { Endpoints } from "./connection/endpoints.js";
import { unaryCall } from "./connection/unary.js";
import { fromDuration } from "./duration.js";
import { AdminServiceService, type Holder } from "./gen/tenure/v1/admin.js";

export interface HolderInfo {
  token: bigint;
  leaseId: string;
  host: string;
  pid: number;
  label: string;
  ageMs: number;
  /** Until its lease expires, unless that is renewed. */
  timeLeftMs: number;
}

export interface LockInfo {
  name: string;
  holders: HolderInfo[];
  waiters: number;
}

export async function* listLocks(endpoints: Endpoints, prefix: string): AsyncGenerator<LockInfo> {
  // Redis can return a lock twice while its table grows or shrinks.
  const seen = new Set<string>();
  let pageToken = "";
  do {
    const page = await unaryCall(endpoints, AdminServiceService.listLocks, { prefix, pageToken });
    for (const { name, holders, waiters } of page.locks) {
      if (seen.size < seen.add(name).size) yield { name, holders: holders.map(toHolderInfo), waiters };
    }
    pageToken = page.nextPageToken;
  } while (pageToken);
}

function toHolderInfo({ token, leaseId, owner, age, timeLeft }: Holder): HolderInfo {
  const { host = "", pid = 0, label = "" } = owner ?? {};
  return { token, leaseId, host, pid, label, ageMs: fromDuration(age) ?? 0, timeLeftMs: fromDuration(timeLeft) ?? 0 };
}
