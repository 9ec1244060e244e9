import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 20;
const ENDING_SIGNALS = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"];

/** A command, and all that it has started and that has not left for a group of its own. */
export class ProcessGroup {
  #gone = false;
  /** Looked at first, to save reading all of /proc on every poll. */
  #lastRunning = "";

  constructor(readonly id: number) {}

  signal(name: NodeJS.Signals): void {
    this.#send(name);
    // A stopped process acts on nothing but KILL.
    if (ENDING_SIGNALS.includes(name)) this.#send("SIGCONT");
  }

  get gone(): boolean {
    if (!this.#gone && this.#send(0) && this.#onlyZombies()) {
      // Harmless to the dead, and it catches a process that was forked while /proc was being read.
      this.#send("SIGKILL");
      this.#gone = true;
    }
    return this.#gone;
  }

  /** Only a parent is told of an exit, so this polls. */
  async untilGone(): Promise<void> {
    while (!this.gone) await sleep(POLL_MS);
  }

  /** Returns whether the group exists. Once it has gone, its id may be someone else's. */
  #send(signal: NodeJS.Signals | 0): boolean {
    try {
      if (!this.#gone) process.kill(-this.id, signal);
    } catch (error) {
      // Otherwise EPERM: what is left belongs to another user, and can only be waited for.
      this.#gone = (error as NodeJS.ErrnoException).code === "ESRCH";
    }
    return !this.#gone;
  }

  /** In a container with no init nobody reaps orphans, and they stay in their group for ever. */
  #onlyZombies(): boolean {
    if (process.platform !== "linux" || this.#stateOf(this.#lastRunning) === "running") return false;
    let zombies = false;
    for (const pid of readdirSync("/proc")) {
      const state = this.#stateOf(pid);
      if (state === "running") {
        this.#lastRunning = pid;
        return false;
      }
      zombies ||= state === "zombie";
    }
    return zombies;
  }

  #stateOf(pid: string): "running" | "zombie" | undefined {
    if (!/^\d+$/.test(pid)) return undefined;
    let stat: string;
    try {
      stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    } catch {
      return undefined;
    }
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const [state, group, threads] = [fields[0], Number(fields[2]), Number(fields[17])];
    if (group !== this.id) return undefined;
    // A process whose first thread has exited shows as a zombie while its other threads run.
    return state === "Z" && threads <= 1 ? "zombie" : "running";
  }
}
