import { type ChildProcess, spawn } from "node:child_process";
import { join } from "node:path";
import { Descendants } from "./descendants.js";
import { INHERITED_DESCRIPTORS, stdioWith } from "./inheritance.js";
import type { Launch } from "./launch.js";
import { type Mark, marked, NESTING_VARIABLE } from "./mark.js";
import type { Order, Report } from "./messages.js";
import { Alarm, type Schedule } from "./schedule.js";

export type Outcome = Extract<Report, { type: "exited" | "expired" | "unstartable" }> | { type: "unguarded" };

type Lingering = Extract<Report, { type: "lingering" | "strays" }>;

/** The wrapper's end of the watchdog. It steps in if the watchdog is itself killed or stopped. */
export class Supervisor {
  /** Resolves with whether the watchdog came up. */
  readonly ready: Promise<boolean>;
  /** Resolves when nothing that needs the lock is left. */
  readonly outcome: Promise<Outcome>;
  readonly #watchdog: ChildProcess;
  readonly #kill = new Alarm(() => this.#killAll());
  readonly #descendants: Descendants;
  #running = false;
  #killAt = Number.POSITIVE_INFINITY;
  #orphaned = false;
  #killed = false;

  constructor(mark: Mark, marks: string | undefined, onLingering: (report: Lingering) => void) {
    const [program = "", ...args] = marked(mark, [process.execPath, join(__dirname, "watchdog.js"), mark]);
    // In a session of its own, so that what hits the wrapper's process group misses it.
    this.#watchdog = spawn(program, args, {
      detached: true,
      stdio: stdioWith(INHERITED_DESCRIPTORS, "ipc"),
      env: { ...process.env, NODE_OPTIONS: undefined, SHELLOPTS: undefined, [NESTING_VARIABLE]: marks },
    });
    this.#descendants = new Descendants(mark, this.#watchdog.pid);
    this.ready = new Promise((resolve) => {
      this.#watchdog.once("message", () => resolve(true));
      this.#watchdog.on("error", () => resolve(false)).on("disconnect", () => resolve(false));
    });
    this.outcome = new Promise((resolve) => {
      this.#watchdog.on("disconnect", () => this.#takeOver().then(() => resolve({ type: "unguarded" })));
      this.#watchdog.on("message", (report: Report) => {
        if (report.type === "started") this.#descendants.leader = report.group;
        else if (report.type === "lingering" || report.type === "strays") onLingering(report);
        else if (report.type !== "ready") {
          this.#running = false;
          resolve(this.#killed ? { type: "expired" } : report);
        }
      });
    });
  }

  start(launch: Launch, schedule: Schedule): void {
    this.#running = true;
    this.#send({ type: "start", launch, descriptors: INHERITED_DESCRIPTORS, schedule });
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
    if (!this.#running) return;
    this.#descendants.signal("SIGTERM", "all");
    await this.#descendants.untilGone(() => "all");
  }

  #killAll(): void {
    if (!this.#running) return;
    this.#killed = true;
    this.#descendants.signal("SIGKILL", "all");
  }
}
