// Finds clients that each wait for what another holds.
//
// A client's tasks share its lease, and nothing says which of them waits. So a cycle is only a likely deadlock, and
// counts only once it has lasted.

import { enclosingPids } from "./enclosing-pids.js";
import type { AwaitedLock, RequestState } from "./operations.js";

export const LASTING_MS = 10_000;

export interface Wait {
  lock: string;
  waiter: RequestState;
}

export interface Cycles {
  /** In each, a waiter is blocked by the next one's client, and the last by the first's. */
  all: Wait[][];
  /** The cycle that holds up each lock, whether the lock is part of it or only queues behind it. */
  byLock: Map<string, Wait[]>;
}

interface Request {
  waiter: RequestState;
  locks: AwaitedLock[];
  /** Why it is stuck. */
  blocker?: { lock: string; request: Request };
}

export function findCycles(locks: AwaitedLock[]): Cycles {
  const stuck = findStuck(locks);
  const cycleOf = new Map<Request, Wait[]>();
  const cycles: Cycles = { all: [], byLock: new Map() };
  for (const start of stuck) {
    const path = new Set<Request>();
    let at = start;
    for (; !cycleOf.has(at) && !path.has(at); at = at.blocker?.request as Request) path.add(at);
    const loop = [...path].slice([...path].indexOf(at));
    const cycle = cycleOf.get(at) ?? loop.map(({ waiter, blocker }) => ({ lock: blocker?.lock as string, waiter }));
    if (!cycleOf.has(at)) cycles.all.push(cycle);
    for (const request of path) cycleOf.set(request, cycle);
    for (const { name } of start.locks) cycles.byLock.set(name, cycle);
  }
  return cycles;
}

/** Takes every long wait to be stuck, and then frees each that nothing stuck blocks, until none is left to free. */
function findStuck(locks: AwaitedLock[]): Request[] {
  const stuck = new Map<string, Request>();
  const byClient = new Map<string, Set<Request>>();
  for (const lock of locks) {
    for (const waiter of lock.queue.filter(counts)) {
      const request = stuck.get(waiter.arrival) ?? { waiter, locks: [] };
      request.locks.push(lock);
      stuck.set(waiter.arrival, request);
      for (const client of heldUpBy(waiter)) byClient.set(client, (byClient.get(client) ?? new Set()).add(request));
    }
  }
  const waitOf = ({ leaseId, owner }: RequestState): Request | undefined =>
    byClient.get(leaseId)?.values().next().value ?? byClient.get(`${owner?.host} ${owner?.pid}`)?.values().next().value;

  const blockerIn = (lock: AwaitedLock, request: Request): Request["blocker"] => {
    const { leaseId, weight, limit } = request.waiter;
    // Tasks of one client take turns at a lock all the time.
    const holders = lock.holders.filter((each) => each.leaseId !== leaseId && lasts(each) && waitOf(each));
    const blocked =
      lock.limit > 0
        ? holders.reduce((sum, each) => sum + each.weight, weight) >
          Math.min(limit, ...holders.map((each) => each.limit))
        : holders.some((each) => weight === 0 || each.weight === 0);
    const by = blocked ? waitOf(holders[0] as RequestState) : stuck.get(lock.queue[0]?.arrival ?? "");
    return by && by !== request ? { lock: lock.name, request: by } : undefined;
  };

  for (let before = -1; stuck.size !== before; ) {
    before = stuck.size;
    for (const [arrival, request] of stuck) {
      request.blocker = request.locks.map((lock) => blockerIn(lock, request)).find(Boolean);
      if (request.blocker) continue;
      stuck.delete(arrival);
      for (const client of heldUpBy(request.waiter)) byClient.get(client)?.delete(request);
    }
  }
  return [...stuck.values()];
}

const lasts = ({ ageMs, revoked }: RequestState) => ageMs >= LASTING_MS && !revoked;

/** A candidate in an election, which has a value, waits for as long as it lives. */
const counts = (waiter: RequestState) => lasts(waiter) && (!waiter.value || enclosingPids(waiter).length > 0);

const heldUpBy = (waiter: RequestState) => [
  waiter.leaseId,
  ...enclosingPids(waiter).map((pid) => `${waiter.owner?.host} ${pid}`),
];
