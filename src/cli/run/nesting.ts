import { spawnSync } from "node:child_process";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client, LockDetails, WaiterInfo } from "../../../clients/typescript/index.js";
import { enclosingPids, valueInside } from "../../coordinator/enclosing-pids.js";
import { CommandError, Exit } from "../exit.js";
import { quoted } from "../printable.js";
import { type Mark, markOf, wrapperOf } from "./mark.js";
import type { RunOptions } from "./options.js";
import { readProcess, readProcFile } from "./processes.js";

const MOST_INSPECTED = 1_000;
const LOOK_INTERVAL_MS = 2_000;

interface EnclosingRun {
  mark: Mark;
  /** Whether an unbroken line of parents leads to it, so that its command is still running. */
  direct: boolean;
}

/** Keeps a run from waiting for a lock that a run around it holds, since that one waits for it. */
export class Nesting {
  readonly runs = enclosingRuns();
  /** With `--close`, a run waits only for its command. */
  readonly #waitingForUs = this.runs.filter(({ mark, direct }) => direct || !wrapperOf(mark).closes);
  readonly #leave = new AbortController();
  /** Aborts with a refusal, or with the token of an enclosing shared grant under which this run may go on. */
  readonly signal: AbortSignal = this.#leave.signal;
  #watching = false;

  constructor(
    private readonly names: string[],
    private readonly options: RunOptions,
  ) {}

  /** Shown with its request, so that other runs and the coordinator can tell which holders are waiting too. */
  get value(): string | undefined {
    if (this.options.wait !== undefined || this.#waitingForUs.length === 0) return undefined;
    return valueInside(this.#waitingForUs.map(({ mark }) => wrapperOf(mark).pid));
  }

  /** It looks more than once, because an outage can fail a look, and a recovery can reorder the queue. */
  async whileQueued(client: Client, stop: AbortSignal): Promise<void> {
    if (this.#watching || this.#waitingForUs.length === 0) return;
    this.#watching = true;
    while (!stop.aborted) {
      const looks = this.names.map((name) => client.inspect(name, { most: MOST_INSPECTED }));
      this.#judge(await Promise.all(looks).catch(() => []));
      await sleep(LOOK_INTERVAL_MS, undefined, { signal: stop }).catch(() => {});
    }
  }

  #judge(locks: LockDetails[]): void {
    const stuck = locks.find((lock) => this.#waitsForEver(lock));
    if (!stuck) return;
    const { shared, maxHold, oncePer } = this.options;
    // A writer has come between two readers. The outer one's grant serves both, if it is sure to outlast this run.
    const [first = [], ...others] = locks.map((lock) =>
      this.#heldAround(lock)
        .filter((holder) => holder.outlastsUs && isShared(holder))
        .map(({ token }) => token),
    );
    const token = first.find((each) => others.every((tokens) => tokens.includes(each)));
    const holder = `the tenure run that this one is inside (pid ${this.#heldAround(stuck)[0]?.pid})`;
    const refusal = `lock ${quoted(stuck.name)} is held by ${holder}, so it would wait for ever`;
    const mayShare = shared && maxHold === undefined && oncePer === undefined;
    this.#leave.abort(mayShare && token ? token : new CommandError(refusal, Exit.usage));
  }

  #waitsForEver(lock: LockDetails): boolean {
    const around = this.#heldAround(lock);
    const upToUs = lock.queue.slice(0, lock.queue.findIndex(isThisProcess) + 1);
    if (around.length === 0 || upToUs.length === 0) return false;
    if (!lock.limit) return ![...around, ...upToUs].every(isShared);
    if (upToUs.some((waiter) => !fits([waiter, ...around]))) return true;
    // Several holders may each wait for a second place. The last to ask gives way.
    const waiting = lock.holders.filter((holder) => lock.queue.some((waiter) => isInside(waiter, holder)));
    const last = lock.queue.findLast((waiter) => waiting.some((holder) => isInside(waiter, holder)));
    return last === upToUs.at(-1) && !fits([...upToUs.slice(0, 1), ...waiting]);
  }

  #heldAround({ name, holders }: LockDetails) {
    return holders.flatMap((holder) => {
      const run = this.#waitingForUs.find(({ mark }) => wrapperOf(mark).pid === holder.pid);
      // Containers can share a host name and process ids, so the name is checked too.
      if (!run || holder.host !== hostname() || !describe(holder.pid).words.includes(name)) return [];
      return [{ ...holder, outlastsUs: run.direct && !wrapperOf(run.mark).closes }];
    });
  }
}

const isShared = ({ weight }: WaiterInfo) => weight > 0;
const isThisProcess = ({ host, pid }: WaiterInfo) => host === hostname() && pid === process.pid;
const weightOf = (requests: WaiterInfo[]) => requests.reduce((sum, { weight }) => sum + weight, 0);
const fits = (requests: WaiterInfo[]) => requests.every(({ limit }) => weightOf(requests) <= limit);
const isInside = (waiter: WaiterInfo, holder: WaiterInfo) =>
  waiter.host === holder.host && enclosingPids(waiter).includes(holder.pid);

/** The live runs that this process descends from, outermost first. Variables play no part, so none can be stale. */
function enclosingRuns(): EnclosingRun[] {
  const runs = new Map<Mark, boolean>();
  const climb = (from: number, direct: boolean) => {
    for (let pid = from; pid > 0; ) {
      const { parent, words } = describe(pid);
      const mark = /\/run\/watchdog\.js[\0 ](\d{19})\b/.exec(words)?.[1];
      if (mark && !runs.has(mark)) runs.set(mark, direct);
      pid = parent;
    }
  };
  climb(process.pid, true);
  for (let mark = markOf(process.pid); mark; ) {
    const { pid, startedAt } = wrapperOf(mark);
    if (readProcess(pid)?.startedAt !== startedAt) break;
    if (!runs.has(mark)) runs.set(mark, false);
    climb(pid, false);
    mark = markOf(pid);
  }
  return [...runs]
    .map(([mark, direct]) => ({ mark, direct }))
    .sort((a, b) => wrapperOf(a.mark).startedAt - wrapperOf(b.mark).startedAt);
}

function describe(pid: number): { parent: number; words: string } {
  if (process.platform === "linux") {
    return { parent: readProcess(pid)?.parent ?? 0, words: readProcFile(pid, "cmdline") };
  }
  const words =
    spawnSync("/bin/ps", ["-ww", "-o", "ppid=,command=", "-p", `${pid}`], { encoding: "utf8" }).stdout ?? "";
  return { parent: Number.parseInt(words, 10) || 0, words };
}
