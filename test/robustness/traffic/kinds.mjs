import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { pause, takeTurn, unlessGaveUp } from "./locks.mjs";

const SET_NAMES = ["set/0", "set/1", "set/2", "set/3", "set/4", "set/5"];

/** Mostly brief, and now and then long enough to be reclaimed after a recovery. Some waits are withdrawn. */
function turn({ witness, random, stopping }, names, options) {
  const holdMs = random.between(0, 49) === 0 ? 6_000 : random.between(20, 150);
  const waitMs = random.between(0, 7) === 0 ? 100 : undefined;
  const hold = (lock) => pause(holdMs, [stopping, lock.signal]);
  return takeTurn(witness, names, { ...options, waitMs }, hold).catch((error) => {
    if (waitMs === undefined) throw error;
    unlessGaveUp(error);
    return sleep(waitMs);
  });
}

export function readersAndWriters(context) {
  const mode = () => (context.random.between(0, 4) > 0 ? { mode: "shared" } : {});
  return ["shared/0", "shared/1"].map((name) => () => turn(context, name, mode()));
}

export function semaphores(context) {
  return [3, 7].map(
    (limit) => () => turn(context, `semaphore/${limit}`, { limit, weight: context.random.between(1, 3) }),
  );
}

/** Overlapping sets in any order, which would deadlock if their names were taken one by one. */
export function severalNames(context) {
  const { random } = context;
  const task = () => {
    const names = new Set([random.pick(SET_NAMES), random.pick(SET_NAMES), random.pick(SET_NAMES)]);
    return turn(context, [...names], random.pick([{}, {}, { mode: "shared" }]));
  };
  return [task, task];
}

/** Work that hangs until it is revoked. Some holders do not release even then. */
export function hungHolders({ witness, random, slot, stopping }) {
  const name = `hung/${slot % 3}`;
  const task = async () => {
    const options = { maxHoldMs: random.between(200, 600) };
    const take = (onQueued) => witness.client.acquire(name, { ...options, onQueued });
    // A waiter that was paused or cut off can learn of its grant and of its revocation at once.
    const lock = await witness.acquire(name, take, options).catch((error) => {
      if (error.name !== "LockLostError") throw error;
    });
    if (!lock) return;
    if (lock.held) await once(lock.signal, "abort");
    if (stopping.aborted || random.between(0, 2) > 0) await witness.release(lock);
  };
  return [task];
}

/** The client that renews in a thread blocks its event loop, sometimes for longer than its TTL. */
export function blockedLoop({ options, random, stopping }) {
  const task = async () => {
    await pause(random.between(8_000, 20_000), [stopping]);
    const blockMs = random.pick([300, options.ttlMs + 300]);
    if (!stopping.aborted) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, blockMs);
  };
  return options.renewInThread ? [task] : [];
}
