import ms from "ms";
import type { LockInfo } from "../../../clients/typescript/index.js";
import { printable } from "../printable.js";

const HEADINGS = ["NAME", "TOKEN", "HOLDER", "AGE", "EXPIRES", "WAITERS", "LABEL"];
/** One long name must not push every row off the screen. */
const WIDEST_COLUMN = 48;

export function locksAsJson(locks: LockInfo[]): string {
  return printable(JSON.stringify(locks, (_key, value) => (typeof value === "bigint" ? `${value}` : value)));
}

export function locksAsTable(locks: LockInfo[]): string {
  const rows = [HEADINGS, ...locks.flatMap(rowsOf)].map((row) => row.map(printable));
  const widths = HEADINGS.map((_heading, column) =>
    rows.reduce((widest, row) => Math.max(widest, Math.min(row[column]?.length ?? 0, WIDEST_COLUMN)), 0),
  );
  const line = (row: string[]) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ");
  return rows.map((row) => line(row).trimEnd()).join("\n");
}

function rowsOf({ name, holders, waiters }: LockInfo): string[][] {
  if (holders.length === 0) return [[name, "-", "-", "-", "-", `${waiters}`]];
  return holders.map(({ token, host, pid, ageMs, timeLeftMs, label }) => {
    return [name, `${token}`, `${host}:${pid}`, ms(ageMs), ms(timeLeftMs), `${waiters}`, label];
  });
}
