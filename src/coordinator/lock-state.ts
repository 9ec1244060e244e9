import type { Caller } from "./calls.js";
import { checkName, MAX_NAME_BYTES, toCursor } from "./names.js";
import { invalid } from "./refusal.js";
import { fromLua, type LuaList } from "./store.js";

const MOST_LISTED = 1_000;

/** A grant, or a waiter, whose token is "0". */
export interface RequestState {
  token: string;
  leaseId: string;
  /** An `Owner` as JSON. Absent if Redis has evicted the lease's key. */
  owner?: string;
  ageMs: number;
  timeLeftMs: number;
  weight: number;
  value?: string;
  revoked: boolean;
}

export interface LockState {
  name: string;
  limit: number;
  waiters: number;
  holderCount: number;
  holders: LuaList<RequestState>;
}

export interface LockPage {
  /** "0" on the last page. */
  cursor: string;
  locks: LuaList<LockState>;
}

export async function listLocks(caller: Caller, namespace: string, prefix: string, pageToken: string) {
  const operation = { operation: "list", prefix, cursor: toCursor(pageToken) };
  const page = prefix.length > MAX_NAME_BYTES ? undefined : await caller.read<LockPage>(namespace, "locks", operation);
  return { locks: fromLua(page?.locks ?? []), nextPageToken: !page || page.cursor === "0" ? "" : page.cursor };
}

interface Inspection {
  lock: LockState;
  queue: LuaList<RequestState>;
  recoveryMs: number;
}

export async function inspectLock(caller: Caller, namespace: string, name: string, most: number): Promise<Inspection> {
  const refusal = checkName(name);
  if (refusal) throw refusal;
  if (most > MOST_LISTED) throw invalid(`at most ${MOST_LISTED} holders and waiters can be listed, not ${most}`);
  const found = await caller.read<Inspection>(namespace, "locks", { operation: "inspect", name, most: most || 100 });
  return found ?? { lock: { name, limit: 0, waiters: 0, holderCount: 0, holders: [] }, queue: [], recoveryMs: 0 };
}
