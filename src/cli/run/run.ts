import { basename } from "node:path";
import { LockBusyError, WaitTimeoutError } from "../../../clients/typescript/errors.js";
import type { Client, Lock, QueueStatus } from "../../../clients/typescript/index.js";
import { asCommandError, connectWith } from "../connection.js";
import { CommandError, Exit } from "../exit.js";
import { printable, quoted } from "../printable.js";
import { Notices } from "./notices.js";
import type { RunOptions } from "./options.js";
import { Period } from "./period.js";
import { checkTerms, heartbeatMs, MIN_GRACE_MS, now, scheduleAt } from "./schedule.js";
import { FATAL_SIGNALS, statusOfSignal } from "./signals.js";
import { type Outcome, Supervisor } from "./supervisor.js";

const MAX_LABEL_CHARACTERS = 60;
const SKIP = Symbol("another run has begun");

/** Resolves with the exit status. */
export async function run(name: string, argv: string[], options: RunOptions): Promise<number> {
  checkTerms({ ttlMs: options.ttl, graceMs: options.dropGrace });
  return await new Wrapper(name, argv, options).run();
}

class Wrapper {
  readonly #notices: Notices;
  readonly #supervisor = new Supervisor(() => {
    this.#notices.say("the command has exited; keeping the lock until its background processes have too");
  });
  readonly #interruption = new AbortController();
  #period: Period | undefined;
  #started = false;

  constructor(
    private readonly name: string,
    private readonly argv: string[],
    private readonly options: RunOptions,
  ) {
    this.#notices = new Notices(name);
    for (const signal of FATAL_SIGNALS) {
      process.on(signal, () => (this.#started ? this.#supervisor.signal(signal) : this.#interruption.abort(signal)));
    }
    process.on("SIGWINCH", () => this.#supervisor.signal("SIGWINCH"));
  }

  async run(): Promise<number> {
    const { signal } = this.#interruption;
    let client: Client | undefined;
    try {
      client = await this.#connect();
      if (this.options.oncePer) this.#period = new Period(client, this.name, this.options.oncePer);
      const lock = await this.#acquire(client);
      if (this.#period && !(await this.#period.begin(lock, signal))) return 0;
      signal.throwIfAborted();
      return await this.#runUnder(client, lock);
    } catch (error) {
      if (signal.aborted) return signal.reason === SKIP ? 0 : statusOfSignal(signal.reason);
      if (!(error instanceof LockBusyError || error instanceof WaitTimeoutError)) throw asCommandError(error);
      if (await this.#period?.takenByHolder()) return 0;
      this.#notices.say(error.message);
      return this.options.conflictExitCode;
    } finally {
      // This releases the lock.
      await client?.close();
    }
  }

  async #connect(dropGraceMs = this.options.dropGrace): Promise<Client> {
    // Arguments can hold secrets, so others see only the program.
    const label = [...basename(this.argv[0] ?? "")].slice(0, MAX_LABEL_CHARACTERS).join("");
    const client = await connectWith(this.options, { ttlMs: this.options.ttl, dropGraceMs, label });
    if (dropGraceMs !== undefined || !client.terms || client.terms.graceMs >= MIN_GRACE_MS) return client;
    // The default grace follows the TTL, which may be the coordinator's choice.
    await client.close();
    return await this.#connect(MIN_GRACE_MS);
  }

  async #acquire(client: Client): Promise<Lock> {
    checkTerms(client.terms);
    if (!(await this.#supervisor.ready)) throw new CommandError("the watchdog could not start", Exit.unavailable);
    const { nonblock, wait, shared, limit, weight, maxHold } = this.options;
    const waitOver = new AbortController();
    const onQueued = (status: QueueStatus) => {
      const notice = () => void this.#notices.queued(client, status);
      if (this.#period) this.#period.whileQueued(waitOver.signal, notice, () => this.#interruption.abort(SKIP));
      else notice();
    };
    client.on("disconnected", (error) => this.#notices.waiting(`: ${error.message}`));
    const lock = await client
      .acquire(this.name, {
        waitMs: nonblock ? 0 : wait,
        signal: this.#interruption.signal,
        onQueued,
        mode: shared ? "shared" : undefined,
        limit,
        weight,
        maxHoldMs: maxHold,
      })
      .finally(() => waitOver.abort());
    this.#notices.granted();
    // The terms are not known earlier if Redis was away.
    checkTerms(client.terms);
    return lock;
  }

  async #runUnder(client: Client, lock: Lock): Promise<number> {
    const graceMs = () => client.terms?.graceMs ?? 0;
    // The clock is read first, so that a pause between the two readings errs early.
    const schedule = () => scheduleAt(now(), lock.remainingMs, graceMs(), lock.held);
    const push = () => this.#supervisor.follow(schedule());
    let trouble: string | undefined;
    client.on("disconnected", (error) => (trouble = error.message));
    client.on("connected", () => (trouble = undefined));

    this.#started = true;
    const env = { ...process.env, TENURE_LOCK: this.name, TENURE_FENCING_TOKEN: `${lock.token}` };
    this.#supervisor.start(this.argv, env, schedule());
    client.on("deadline", push);
    lock.signal.addEventListener("abort", push);
    // After waiting input, which may hold the news of a break.
    const heartbeat = setInterval(() => setImmediate(push), heartbeatMs(graceMs()));
    const outcome = await this.#supervisor.outcome;
    clearInterval(heartbeat);

    if (outcome.type === "exited") return outcome.status;
    throw this.#failure(outcome, lock, trouble);
  }

  #failure(outcome: Exclude<Outcome, { type: "exited" }>, lock: Lock, trouble: string | undefined): CommandError {
    if (outcome.type === "unstartable") {
      const { code } = outcome;
      const cause = { ENOENT: "command not found", EACCES: "permission denied" }[code] ?? `cannot be run (${code})`;
      return new CommandError(`${quoted(this.argv[0] ?? "")}: ${cause}`, code === "ENOENT" ? 127 : 126);
    }
    const cause =
      outcome.type === "unguarded" ? "the watchdog died" : (trouble ?? "tenure was paused, or a renewal came too late");
    const loss = lock.signal.reason?.message ?? `lock ${quoted(this.name)} was given up as lost: ${cause}`;
    return new CommandError(printable(`${loss}; the command was ended`), Exit.lockLost);
  }
}
