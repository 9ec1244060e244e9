import type { Caller } from "../coordinator/calls.js";
import { listJobs } from "../coordinator/jobs/records.js";
import type { LockState, RequestState } from "../coordinator/lock-state.js";
import { fromLua, type LuaList } from "../coordinator/store.js";

interface Overview {
  locks: LuaList<LockState & { queue: LuaList<RequestState> }>;
  leases: LuaList<{ owner?: string }>;
  handoffs: LuaList<string>;
}

const EMPTY = { locks: [], leases: [], handoffs: [], whole: true, lockCount: 0, leaseCount: 0, recoveryMs: 0 };

/** All that the page shows of one namespace. Rejects with a `Refusal`. */
export async function readStatus(caller: Caller, namespace: string, prefix: string): Promise<object> {
  const overview = (await caller.read<Overview>(namespace, "locks", { operation: "overview", prefix })) ?? EMPTY;
  const { jobs, nextPageToken } = await listJobs(caller, namespace, "");
  return {
    ...overview,
    locks: fromLua(overview.locks).map((lock) => ({
      ...lock,
      holders: withOwners(lock.holders),
      queue: withOwners(lock.queue),
    })),
    leases: withOwners(overview.leases),
    handoffs: withOwners(fromLua(overview.handoffs).map((json) => JSON.parse(json))),
    jobs,
    moreJobs: nextPageToken !== "",
  };
}

function withOwners(list: LuaList<{ owner?: string }>): object[] {
  return fromLua(list).map((entry) => ({ ...entry, owner: entry.owner && JSON.parse(entry.owner) }));
}
