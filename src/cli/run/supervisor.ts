import { type ChildProcess, spawn } from "node:child_process";
import { join } from "node:path";
import type { Order, Report } from "./messages.js";
import { ProcessGroup } from "./process-group.js";
import { Alarm, type Schedule } from "./schedule.js";

export type Outcome = Extract<Report, { type: "exited" | "expired" | "unstartable" }> | { type: "unguarded" };

/** The wrapper's end of the watchdog. It steps in if the watchdog is itself killed or stopped. */
export class Supervisor {
  /** Resolves with whether the watchdog came up. */
  readonly ready: Promise<boolean>;
  /** Resolves when no process of the command is left. */
  readonly outcome: Promise<Outcome>;
  readonly #watchdog: ChildProcess;
  readonly #kill = new Alarm(() => this.#killGroup());
  #group: ProcessGroup | undefined;
  #killAt = Number.POSITIVE_INFINITY;
  #orphaned = false;
  #killed = false;

  constructor(onLingering: () => void) {
    // In a session of its own, so that what hits the wrapper's process group misses it.
    this.#watchdog = spawn(process.execPath, [join(__dirname, "watchdog.js")], {
      detached: true,
      stdio: ["inherit", "inherit", "inherit", "ipc"],
      env: { ...process.env, NODE_OPTIONS: undefined },
    });
    this.ready = new Promise((resolve) => {
      this.#watchdog.once("message", () => resolve(true));
      this.#watchdog.on("error", () => resolve(false)).on("disconnect", () => resolve(false));
    });
    this.outcome = new Promise((resolve) => {
      this.#watchdog.on("disconnect", () => this.#takeOver().then(() => resolve({ type: "unguarded" })));
      this.#watchdog.on("message", (report: Report) => {
        if (report.type === "started") this.#group = new ProcessGroup(report.group);
        else if (report.type === "lingering") onLingering();
        else if (report.type !== "ready") {
          this.#group = undefined;
          resolve(this.#killed ? { type: "expired" } : report);
        }
      });
    });
  }

  start(argv: string[], env: NodeJS.ProcessEnv, schedule: Schedule): void {
    this.#send({ type: "start", argv, env, schedule });
    this.follow(schedule);
  }

  follow(schedule: Schedule): void {
    if (this.#orphaned && schedule.killAt >= this.#killAt) return;
    this.#send({ type: "schedule", schedule });
    // In case someone has stopped it.
    this.#watchdog.kill("SIGCONT");
    this.#killAt = schedule.killAt;
    this.#kill.set(schedule.killAt);
  }

  signal(signal: NodeJS.Signals): void {
    this.#send({ type: "signal", signal });
  }

  #send(order: Order): void {
    // A failure means that the watchdog has gone, which "disconnect" reports.
    this.#watchdog.send(order, () => {});
  }

  async #takeOver(): Promise<void> {
    this.#orphaned = true;
    this.#group?.signal("SIGTERM");
    await this.#group?.untilGone();
  }

  #killGroup(): void {
    if (!this.#group) return;
    this.#killed = true;
    this.#group.signal("SIGKILL");
  }
}
