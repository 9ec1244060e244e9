import { setTimeout as sleep } from "node:timers/promises";
import { identityOf, type Mark, markOf, nestingOf, wrapperOf } from "./mark.js";
import { listProcesses, openFiles, type ProcessInfo, readProcess, readProcFile } from "./processes.js";

const POLL_MS = 20;
/** After so many rounds, what is left cannot be killed, and polling slows down again. */
const QUICK_KILLS = 100;
const ENDING_SIGNALS = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"];
/** The command line of a wrapper, of what is about to become one, or of a watchdog. */
const NESTED_RUN = /(^|[\0/])((tenure|cli\/main\.js)\0run|run\/watchdog\.js)\0/;

interface Member extends ProcessInfo {
  mark: Mark | undefined;
}

/**
 * - `session`: the command's session.
 * - `work`: also nested runs, what still writes to the command's output, and the children of all these.
 * - `strays`: the work outside the session that no nested run would pass a signal on to.
 * - `all`: also daemons.
 */
export type Scope = "session" | "work" | "strays" | "all";

/** A command and all that it has started. Without /proc, only the command's own process group can be seen. */
export class Descendants {
  /** The command's id, which is its group's and its session's. Forgotten once that could become someone else's. */
  leader: number | undefined;
  /** The identities of the members at the last look, and of the nested wrappers whose marks they carry. */
  #known = new Set<bigint>();
  /** The identities of the processes that count as work whatever becomes of their parents. */
  readonly #kept = new Set<bigint>();
  #killed = false;
  /** Looked at first, to save reading all of /proc on every poll. */
  #lastRunning: ProcessInfo | undefined;

  constructor(
    private readonly mark: Mark,
    private readonly watchdog: number | undefined,
  ) {}

  signal(name: NodeJS.Signals, scope: Scope): void {
    this.#killed ||= name === "SIGKILL" && scope === "all";
    // Reading /proc takes time on a crowded machine.
    if (name === "SIGKILL" && this.leader) send(this.leader, name);
    // Before any is signalled, because a parent's death cuts the trail to its children.
    const groups = new Set(this.#within(scope).map(({ group }) => group));
    if (this.leader && scope !== "strays") groups.add(this.leader);
    for (const group of groups) {
      send(group, name);
      // A stopped process acts on nothing but KILL.
      if (ENDING_SIGNALS.includes(name)) send(group, "SIGCONT");
    }
  }

  /** Before a signal that may end a parent, whose detached child would then look like a daemon. */
  keepWork(): void {
    for (const each of this.#within("work")) this.#kept.add(identityOf(each));
  }

  /** The running processes of the work that have left the command's session. */
  strays(): ProcessInfo[] {
    return this.#within("strays").filter(({ running }) => running);
  }

  gone(scope: Scope): boolean {
    const last = this.#lastRunning && readProcess(this.#lastRunning.pid);
    if (last?.running && last.startedAt === this.#lastRunning?.startedAt) {
      if (scope === "all" || this.#isWork(last)) return false;
    }
    // Twice, because a process can exit between the readings of its state and of its mark.
    return this.#looksEmpty(scope) && this.#looksEmpty(scope);
  }

  /** Only a parent is told of an exit, so this polls. */
  async untilGone(scope: () => Scope): Promise<void> {
    for (let kills = 0; !this.gone(scope()); ) {
      // A process may have changed groups just as the last KILL was sent.
      if (this.#killed) this.signal("SIGKILL", "all");
      await sleep(this.#killed && ++kills < QUICK_KILLS ? 0 : POLL_MS);
    }
  }

  #looksEmpty(scope: Scope): boolean {
    // Zombies do not count: in a container with no init nobody reaps them.
    this.#lastRunning = this.#within(scope).find(({ running }) => running);
    return !this.#lastRunning && !(this.leader && this.#isHidden(this.leader));
  }

  /** Whether the group has members and /proc shows none, as when they are another user's under `hidepid`. */
  #isHidden(group: number): boolean {
    return send(group, 0) && ![...listProcesses()].some((each) => each.group === group);
  }

  #within(scope: Scope): Member[] {
    const members = this.#members();
    if (scope === "all") return members;
    if (scope === "session") return members.filter(({ session }) => session === this.leader);
    const pids = new Set<number>();
    const work = grow(
      members,
      (each) => pids.has(each.parent) || this.#isWork(each),
      ({ pid }) => pids.add(pid),
    );
    if (scope === "work") return work;
    return work.filter(({ session, mark }) => session !== this.leader && (mark ?? this.mark) === this.mark);
  }

  #isWork(info: ProcessInfo): boolean {
    const { pid, session } = info;
    if (this.#kept.has(identityOf(info))) return true;
    if (session === this.leader || NESTED_RUN.test(readProcFile(pid, "cmdline"))) return true;
    const output = [...openFiles(process.pid, [1, 2]).values()];
    return [...openFiles(pid, [1, 2]).values()].some((file) => file !== "/dev/null" && output.includes(file));
  }

  #members(): Member[] {
    const { startedAt } = wrapperOf(this.mark);
    const candidates: Member[] = [];
    for (const each of listProcesses()) {
      if (each.startedAt >= startedAt && each.pid !== this.watchdog)
        candidates.push({ ...each, mark: markOf(each.pid) });
    }
    const pids = new Set<number>();
    const known = new Set<bigint>();
    const isOurs = (identity: bigint) => known.has(identity) || this.#known.has(identity);
    const isMember = (each: Member) =>
      each.mark === this.mark ||
      each.session === this.leader ||
      pids.has(each.parent) ||
      pids.has(each.session) ||
      isOurs(identityOf(each)) ||
      (each.mark !== undefined && (isOurs(identityOf(wrapperOf(each.mark))) || this.#encloses(each.pid, each.mark)));
    const members = grow(candidates, isMember, (each) => {
      pids.add(each.pid);
      known.add(identityOf(each));
      // A mark that is older than ours came from outside, through a run that could not set its own.
      const wrapper = each.mark && each.mark !== this.mark ? wrapperOf(each.mark) : undefined;
      if (wrapper && wrapper.startedAt > startedAt) known.add(identityOf(wrapper));
    });
    this.#known = known;
    if (this.leader && !members.some(({ session }) => session === this.leader) && !send(this.leader, 0)) {
      this.leader = undefined;
    }
    return members;
  }

  /** For a nested run whose wrapper died unseen. A variable can be copied to a stranger, so the mark must agree. */
  #encloses(pid: number, mark: Mark): boolean {
    const nesting = nestingOf(pid);
    return nesting.includes(this.mark) && nesting.indexOf(mark) > nesting.indexOf(this.mark);
  }
}

/** Takes each candidate that belongs, until taking one has made no other belong. */
function grow<Item>(candidates: Item[], belongs: (item: Item) => boolean, onTaken: (item: Item) => void): Item[] {
  const taken = new Set<Item>();
  for (let before = -1; before < taken.size; ) {
    before = taken.size;
    for (const item of candidates) {
      if (taken.has(item) || !belongs(item)) continue;
      taken.add(item);
      onTaken(item);
    }
  }
  return [...taken];
}

/** Returns whether the group exists. One that belongs to another user does, and can only be waited for. */
function send(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    // To `kill`, the groups 0 and 1 mean the caller's own and everybody.
    return group > 1 && process.kill(-group, signal);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}
