import type { Caller } from "../calls.js";
import type { JobsPosition } from "../operations.js";
import { IdleWorkers } from "./idle-workers.js";

/** The longest that a change goes unnoticed when its hint is lost. */
const LOOK_INTERVAL_MS = 250;
/** What is known of idle workers must last from the end of one call to the start of their next. */
const KEPT_MS = 2_000;

/** Workers take turns only with their like, since a consumer's call finds nothing for a producer. */
export type Role = "produces" | "consumes" | "both";

interface Job {
  roles: Map<Role, IdleWorkers>;
  calls: number;
  calledAt: number;
}

/** Asks Redis which of a namespace's jobs have changed, for all of its idle workers on this coordinator at once. */
export class Lookout {
  readonly #jobs = new Map<string, Job>();
  #looking = false;

  constructor(
    private readonly caller: Caller,
    private readonly namespace: string,
    private readonly onEmpty: () => void,
  ) {}

  /** A worker's call begins. It must `leave` at its end. */
  enter(name: string, role: Role): IdleWorkers {
    const job: Job = this.#jobs.get(name) ?? { roles: new Map(), calls: 0, calledAt: 0 };
    const workers = job.roles.get(role) ?? new IdleWorkers(this.caller.clock);
    job.calls++;
    job.roles.set(role, workers);
    this.#jobs.set(name, job);
    return workers;
  }

  leave(name: string): void {
    const job = this.#jobs.get(name) as Job;
    job.calledAt = this.caller.clock.now();
    if (--job.calls > 0) return;
    if (!this.#looking || ![...job.roles.values()].some(({ knowsAny }) => knowsAny)) this.#drop(name, job);
  }

  /** Call it before a worker waits. It goes on for as long as any calls. */
  start(): void {
    if (!this.#looking) void this.#keepLooking();
  }

  nudge(name: string): void {
    for (const workers of this.#jobs.get(name)?.roles.values() ?? []) workers.nudge();
  }

  stop(): void {
    for (const { roles } of this.#jobs.values()) for (const workers of roles.values()) workers.close();
  }

  async #keepLooking(): Promise<void> {
    this.#looking = true;
    const listener = this.caller.news.listen(this.namespace, "jobs");
    for (let position: JobsPosition | undefined; this.#jobs.size > 0; await listener.next(LOOK_INTERVAL_MS))
      position = await this.#look(position);
    listener.close();
    this.#looking = false;
  }

  async #look(after: JobsPosition | undefined): Promise<JobsPosition | undefined> {
    // After a failure any job may have changed. Its workers then ask for themselves, and hear what is wrong.
    const answer = await this.caller.call(this.namespace, "changedJobs", { after }).catch(() => undefined);
    for (const name of answer?.names ?? this.#jobs.keys()) this.nudge(name);
    const now = this.caller.clock.now();
    for (const [name, job] of this.#jobs) {
      if (job.calls === 0 && now - job.calledAt > KEPT_MS) this.#drop(name, job);
      else if (answer) for (const workers of job.roles.values()) workers.seeTime(answer.now);
    }
    return answer?.at;
  }

  #drop(name: string, job: Job): void {
    for (const workers of job.roles.values()) workers.close();
    this.#jobs.delete(name);
    if (this.#jobs.size === 0) this.onEmpty();
  }
}
