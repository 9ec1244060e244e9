import ms from "ms";
import type { LockInfo } from "../../../clients/typescript/index.js";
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
