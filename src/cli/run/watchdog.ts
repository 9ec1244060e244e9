// A program of its own, which ends the command when its wrapper can no longer vouch for the lock. It is the command's
// parent, so there is no moment at which the command runs and the watchdog does not know of it.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { Order, Report } from "./messages.js";
import { ProcessGroup } from "./process-group.js";
import { Alarm, now, type Schedule } from "./schedule.js";
import { FATAL_SIGNALS, statusOfSignal } from "./signals.js";

class GuardedCommand {
  readonly #group: ProcessGroup;
  readonly #term = new Alarm(() => this.expire());
  readonly #kill = new Alarm(() => {
    this.expire();
    this.#group.signal("SIGKILL");
  });
  #killAt = Number.POSITIVE_INFINITY;
  #expired = false;
  #lingering = false;

  constructor(child: ChildProcess, schedule: Schedule) {
    this.#group = new ProcessGroup(child.pid as number);
    report({ type: "started", group: this.#group.id });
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
    // A shell's background jobs ignore INT, which would leave Ctrl-C with no way to end the wait for them.
    this.#group.signal(this.#lingering && name === "SIGINT" ? "SIGTERM" : name);
  }

  expire(): void {
    if (this.#expired) return;
    this.#expired = true;
    this.#group.signal("SIGTERM");
  }

  async #outlast(status: number): Promise<void> {
    this.#lingering = true;
    if (!this.#group.gone && !this.#expired) report({ type: "lingering" });
    await this.#group.untilGone();
    finish(this.#expired ? { type: "expired" } : { type: "exited", status });
  }
}

let command: GuardedCommand | undefined;

async function start({ argv: [program = "", ...args], env, schedule }: Order & { type: "start" }): Promise<void> {
  if (now() >= schedule.termAt) return finish({ type: "expired" });
  if (!program) return finish({ type: "unstartable", code: "ENOENT" });
  try {
    const child = spawn(program, args, { env, stdio: "inherit", detached: true });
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
