// What Linux tells of processes. Elsewhere there is no /proc, and every answer is empty.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";

const MOST_LISTINGS = 20;

export interface ProcessInfo {
  pid: number;
  name: string;
  parent: number;
  group: number;
  session: number;
  /** In clock ticks since boot. */
  startedAt: number;
  running: boolean;
}

/** A process that forks and exits meanwhile would hide its child, so this lists again until it finds no newcomer. */
export function* listProcesses(): Generator<ProcessInfo> {
  const seen = new Set<number>();
  for (let listings = 0; listings < MOST_LISTINGS; listings++) {
    const newcomers = numbersIn("/proc").filter((pid) => !seen.has(pid));
    if (newcomers.length === 0) return;
    for (const pid of newcomers) {
      seen.add(pid);
      const info = readProcess(pid);
      if (info) yield info;
    }
  }
}

export function readProcess(pid: number): ProcessInfo | undefined {
  const stat = readProcFile(pid, "stat");
  if (!stat) return undefined;
  const nameEnd = stat.lastIndexOf(")");
  const fields = stat.slice(nameEnd + 2).split(" ");
  return {
    pid,
    name: stat.slice(stat.indexOf("(") + 1, nameEnd),
    parent: Number(fields[1]),
    group: Number(fields[2]),
    session: Number(fields[3]),
    startedAt: Number(fields[19]),
    // A process whose first thread has exited shows as a zombie while its other threads run.
    running: fields[0] !== "Z" || Number(fields[17]) > 1,
  };
}

/** Empty if the process has gone, or is not ours to read. */
export function readProcFile(pid: number, file: string): string {
  return orElse("", () => readFileSync(`/proc/${pid}/${file}`, "utf8"));
}

/** What each descriptor refers to: a path, or the like of `pipe:[4711]`. */
export function openFiles(pid: number, descriptors = numbersIn(`/proc/${pid}/fd`)): Map<number, string> {
  const files = descriptors.map((fd) => [fd, orElse("", () => readlinkSync(`/proc/${pid}/fd/${fd}`))] as const);
  return new Map(files.filter(([, file]) => file));
}

function numbersIn(directory: string): number[] {
  return orElse([], () => readdirSync(directory).map(Number).filter(Number.isInteger));
}

function orElse<Value>(otherwise: Value, read: () => Value): Value {
  try {
    return read();
  } catch {
    return otherwise;
  }
}
