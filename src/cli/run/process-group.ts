import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 20;
const ENDING_SIGNALS = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"];

interface Member {
  pid: string;
  group: number;
  running: boolean;
}

/**
 * A command that leads a session, and all that it has started. Where /proc lists them, that includes the session's
 * other groups, such as the one that `timeout` makes inside a script.
 */
export class ProcessGroup {
  /** Final, as the id may then become someone else's. */
  #gone = false;
  #killed = false;
  /** Looked at first, to save reading all of /proc on every poll. */
  #lastRunning = "";

  constructor(readonly id: number) {}

  signal(name: NodeJS.Signals): void {
    if (this.#gone) return;
    this.#killed ||= name === "SIGKILL";
    const deliver = (group: number) => {
      send(group, name);
      // A stopped process acts on nothing but KILL.
      if (ENDING_SIGNALS.includes(name)) send(group, "SIGCONT");
    };
    deliver(this.id);
    for (const group of new Set(this.#members().map(({ group }) => group))) if (group !== this.id) deliver(group);
  }

  get gone(): boolean {
    if (this.#gone) return true;
    if (this.#member(this.#lastRunning)?.running) return false;
    // Twice, because a process that forks and exits while /proc is being read hides its child from that reading.
    this.#gone = this.#looksEmpty() && this.#looksEmpty();
    return this.#gone;
  }

  /** Only a parent is told of an exit, so this polls. */
  async untilGone(): Promise<void> {
    while (!this.gone) {
      // A process may have changed groups just as the last KILL was sent.
      if (this.#killed) this.signal("SIGKILL");
      await sleep(POLL_MS);
    }
  }

  #looksEmpty(): boolean {
    const members = this.#members();
    this.#lastRunning = members.find(({ running }) => running)?.pid ?? "";
    if (this.#lastRunning) return false;
    // In a container with no init nobody reaps orphans, and their zombies keep the group in being for ever.
    return members.some(({ group }) => group === this.id) || !send(this.id, 0);
  }

  #members(): Member[] {
    return process.platform === "linux" ? readdirSync("/proc").flatMap((pid) => this.#member(pid) ?? []) : [];
  }

  #member(pid: string): Member | undefined {
    if (!/^\d+$/.test(pid)) return undefined;
    let stat: string;
    try {
      stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    } catch {
      return undefined;
    }
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const [state, , group, session] = fields;
    if (Number(session) !== this.id) return undefined;
    // A process whose first thread has exited shows as a zombie while its other threads run.
    const threads = Number(fields[17]);
    return { pid, group: Number(group), running: state !== "Z" || threads > 1 };
  }
}

/** Returns whether the group exists. One that belongs to another user does, and can only be waited for. */
function send(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}
