// A program of its own, which ends the command when its wrapper can no longer vouch for the lock. It is the command's
// parent, so there is no moment at which the command runs and the watchdog does not know of it.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { Descendants } from "./descendants.js";
import { stdioWith } from "./inheritance.js";
import { type Mark, wrapperOf } from "./mark.js";
import type { Order, Report } from "./messages.js";
import { Alarm, now, type Schedule } from "./schedule.js";
import { FATAL_SIGNALS, statusOfSignal } from "./signals.js";

/** Long enough for a daemon to detach. */
const STRAYS_NOTICE_MS = 2_000;
const mark = process.argv[2] as Mark;

class GuardedCommand {
  readonly #descendants = new Descendants(mark, process.pid);
  readonly #term = new Alarm(() => this.expire());
  readonly #kill = new Alarm(() => {
    this.expire();
    this.#descendants.signal("SIGKILL", "all");
  });
  #killAt = Number.POSITIVE_INFINITY;
  #expired = false;
  #lingering = false;
  #toldToEnd = false;

  constructor(child: ChildProcess, schedule: Schedule) {
    this.#descendants.leader = child.pid;
    report({ type: "started", group: child.pid as number });
    this.follow(schedule);
    child.on("exit", (code, signal) => this.#outlast(code ?? statusOfSignal(signal as NodeJS.Signals)));
  }

  follow({ termAt, killAt }: Schedule): void {
    // A wrapper that wakes from a long pause may not yet know what it has missed.
    this.#killAt = this.#expired ? Math.min(this.#killAt, killAt) : killAt;
    this.#term.set(termAt);
    this.#kill.set(this.#killAt);
  }

  signal(name: NodeJS.Signals): void {
    const ending = name === "SIGINT" || name === "SIGTERM";
    if (ending) this.#descendants.keepWork();
    // A shell's background jobs ignore INT, which would leave Ctrl-C with no way to end the wait for them.
    this.#descendants.signal(this.#lingering && name === "SIGINT" ? "SIGTERM" : name, "session");
    if (!ending) return;
    this.#toldToEnd = true;
    if (this.#lingering) this.#descendants.signal("SIGTERM", "strays");
  }

  expire(): void {
    if (this.#expired) return;
    this.#expired = true;
    this.#descendants.signal("SIGTERM", "all");
  }

  async #outlast(status: number): Promise<void> {
    this.#lingering = true;
    if (this.#expired || !wrapperOf(mark).closes) {
      const scope = () => (this.#expired ? "all" : "work");
      if (this.#toldToEnd && !this.#expired) this.#descendants.signal("SIGTERM", "strays");
      if (!this.#expired && !this.#descendants.gone("work")) report({ type: "lingering" });
      setTimeout(() => this.#reportStrays(), STRAYS_NOTICE_MS);
      await this.#descendants.untilGone(scope);
    }
    finish(this.#expired ? { type: "expired" } : { type: "exited", status });
  }

  #reportStrays(): void {
    const processes = this.#descendants.strays().map(({ name, pid }) => `${name} (pid ${pid})`);
    if (processes.length > 0 && !this.#expired) report({ type: "strays", processes });
  }
}

let command: GuardedCommand | undefined;

async function start({ launch, descriptors, schedule }: Order & { type: "start" }): Promise<void> {
  if (now() >= schedule.termAt) return finish({ type: "expired" });
  const [program = "", ...args] = launch.argv;
  try {
    const child = spawn(program, args, { env: launch.env, stdio: stdioWith(descriptors), detached: true });
    if (child.pid === undefined) await once(child, "spawn");
    command = new GuardedCommand(child, schedule);
  } catch (error) {
    finish({ type: "unstartable", code: String((error as NodeJS.ErrnoException).code) });
  }
}

/** With a callback, sending to a wrapper that has died is no error. */
function report(message: Report, then = () => {}): void {
  process.send?.(message, then);
}

function finish(message: Report): void {
  report(message, () => process.exit());
}

// A service manager signals every process of a unit, and the command still needs its guard while it shuts down.
for (const signal of FATAL_SIGNALS) process.on(signal, () => {});
process.on("disconnect", () => command?.expire());
process.on("message", (order: Order) => {
  if (order.type === "start") void start(order);
  else if (order.type === "schedule") command?.follow(order.schedule);
  else command?.signal(order.signal);
});
report({ type: "ready" });
