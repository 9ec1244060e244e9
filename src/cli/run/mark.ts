// A run marks its descendants with a number in their soft limit on file locks, which Linux does not enforce. Unlike a
// parent, a session, a variable or a descriptor, a limit survives all that a daemon does, and anyone may read it.
import { existsSync } from "node:fs";
import { type ProcessInfo, readProcess, readProcFile } from "./processes.js";

/** A decimal number, which holds the wrapper's identity and whether it has `--close`. */
export type Mark = string;

/** Set only in a nested run: the marks of the runs around it, outermost first, and then its own. */
export const NESTING_VARIABLE = "TENURE_RUNS";

const PID_BITS = 22n;
const CLOSES = 1n << 61n;
const IS_MARK = 1n << 62n;

/** Unlike a process id, it is never used again. */
export function identityOf({ pid, startedAt }: Pick<ProcessInfo, "pid" | "startedAt">): bigint {
  return (BigInt(startedAt) << PID_BITS) | BigInt(pid);
}

export function newMark(closes: boolean): Mark {
  const identity = identityOf(readProcess(process.pid) ?? { pid: process.pid, startedAt: 0 });
  return String(IS_MARK | (closes ? CLOSES : 0n) | identity);
}

export function wrapperOf(mark: Mark): { pid: number; startedAt: number; closes: boolean } {
  const identity = BigInt(mark) % CLOSES;
  return {
    pid: Number(identity % (1n << PID_BITS)),
    startedAt: Number(identity >> PID_BITS),
    closes: (BigInt(mark) & CLOSES) !== 0n,
  };
}

/** That of the innermost run which the process descends from. */
export function markOf(pid: number): Mark | undefined {
  const limit = /^Max file locks +(\d+)/m.exec(readProcFile(pid, "limits"))?.[1];
  return limit && BigInt(limit) / IS_MARK === 1n ? limit : undefined;
}

export function nestingOf(pid: number): Mark[] {
  const entries = readProcFile(pid, "environ").split("\0");
  const entry = entries.find((each) => each.startsWith(`${NESTING_VARIABLE}=`));
  return entry?.match(/\d+/g) ?? [];
}

/** Node cannot set a limit, so a shell does. Its flag is -w in dash, and -x in the others. */
export function marked(mark: Mark, argv: string[]): string[] {
  if (process.platform !== "linux" || !existsSync("/bin/sh")) return argv;
  return ["/bin/sh", "-c", `{ ulimit -S -x ${mark} || ulimit -S -w ${mark}; } 2>/dev/null; exec "$@"`, "sh", ...argv];
}
