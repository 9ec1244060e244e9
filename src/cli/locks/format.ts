import ms from "ms";
import type { HolderInfo, LockDetails, LockInfo, WaiterInfo } from "../../../clients/typescript/index.js";
import { printable, quoted } from "../printable.js";
import { asTable } from "../table.js";

const HEADINGS = ["NAME", "TOKEN", "HOLDER", "AGE", "EXPIRES", "WAITERS", "LABEL"];

export function locksAsTable(locks: LockInfo[]): string {
  return asTable(HEADINGS, locks.flatMap(rowsOf));
}

function rowsOf({ name, holders, holderCount, waiters }: LockInfo): string[][] {
  if (holders.length === 0) return [[name, "-", "-", "-", "-", `${waiters}`]];
  const rows = holders.map(({ token, host, pid, ageMs, timeLeftMs, label }) => {
    return [name, `${token}`, `${host}:${pid}`, ms(ageMs), ms(timeLeftMs), `${waiters}`, label];
  });
  return holderCount > holders.length ? [...rows, [name, "-", `${holderCount - holders.length} more`]] : rows;
}

export function detailsAsText(lock: LockDetails): string {
  const { name, holders, holderCount, queue, waiters, recoveryMs, cycle } = lock;
  const row = (state: string, token: string, each: WaiterInfo) => {
    const kind = each.limit > 0 ? `${each.weight} of ${each.limit}` : each.weight > 0 ? "shared" : "exclusive";
    return [
      state,
      token,
      `${each.host}:${each.pid}`,
      kind,
      ms(each.ageMs),
      ms(each.timeLeftMs),
      each.label,
      each.value,
    ];
  };
  const rows = [
    ...holders.map((each) => row(each.revoked ? "revoked" : "holds", `${each.token}`, each)),
    ...queue.map((each, index) => row(`waits #${index + 1}`, "-", each)),
  ];
  return [
    `${quoted(name)}: ${rows.length === 0 && recoveryMs === 0 ? "free" : `${holderCount} holding, ${waiters} waiting`}`,
    recoveryMs > 0 &&
      `Redis may have lost data, so a holder may be missing; grants resume in ${ms(recoveryMs)} at most`,
    rows.length > 0 && asTable(["STATE", "TOKEN", "CLIENT", "KIND", "AGE", "EXPIRES", "LABEL", "VALUE"], rows),
    cycle.length > 0 && cycleAsText(cycle),
  ]
    .filter(Boolean)
    .join("\n");
}

function cycleAsText(cycle: LockDetails["cycle"]): string {
  const clients = cycle.map(({ waiter }) => describeClient(waiter));
  const clientAt = (index: number) => clients[index % clients.length];
  const lines = cycle.map(({ lock, waiter }, index) =>
    printable(
      `  ${clientAt(index)} has waited ${ms(waiter.ageMs)} for ${quoted(lock)}, blocked by ${clientAt(index + 1)}`,
    ),
  );
  return ["Likely deadlock:", ...lines, "To break it, run tenure revoke on one of those locks."].join("\n");
}

export function changeAsLine({ name, holders, holderCount, waiters }: LockInfo): string {
  const shown = holders.slice(0, 3).map((holder) => describeHolder(holder) + (holder.revoked ? ", revoked" : ""));
  if (holderCount > shown.length) shown.push(`${holderCount - shown.length} more`);
  const state = holderCount > 0 ? `held by ${shown.join(" and ")}` : waiters > 0 ? "not held" : "free";
  return printable(`${new Date().toISOString()}  ${name}  ${state}${waiters > 0 ? `; ${waiters} waiting` : ""}`);
}

export function describeClient({ host, pid, label }: Pick<WaiterInfo, "host" | "pid" | "label">): string {
  return `${host}:${pid}${label && ` (${label})`}`;
}

export function describeHolder(holder: HolderInfo): string {
  return `${describeClient(holder)}, token ${holder.token}`;
}
