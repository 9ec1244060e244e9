import type { Caller } from "../calls.js";
import { requireShortName } from "../names.js";
import { invalid } from "../refusal.js";
import { checkTimeZone, Schedule } from "./schedule.js";
import { checkSpan } from "./span.js";

const MOST_ATTEMPTS = 1_000;
const LONGEST_SCHEDULE = 1_000;
const DEFAULTS = { timeZone: "UTC", maxAttempts: 3, backoffMs: 1_000 };

interface Timing {
  schedule?: string;
  dialect?: string;
  timeZone: string;
}

/** A setting that is absent keeps its stored value. */
export interface Definition extends Partial<Timing> {
  name: string;
  clearSchedule: boolean;
  catchUpMs?: number;
  maxAttempts?: number;
  backoffMs?: number;
}

/** Resolves with the lock that the job's workers hold. */
export async function defineJob(caller: Caller, namespace: string, definition: Definition): Promise<string> {
  check(definition);
  const { name, catchUpMs, maxAttempts, backoffMs } = definition;
  const settings = { name, catchUpMs, maxAttempts, backoffMs, defaults: DEFAULTS, maxJobs: caller.limits.jobs };
  // Lua cannot work out a time, so this is a compare-and-set. It repeats only when another definition has won.
  for (let stale = true; stale; ) {
    type Stored = { now: number; seen?: Timing };
    const { now, seen } = await caller.call<Stored>(namespace, "jobs", { operation: "timing", name });
    const timing = merge(seen, definition);
    const operation = { operation: "define", ...settings, seen, timing, nextAt: firstTime(timing, now) };
    ({ stale = false } = await caller.call<{ stale?: boolean }>(namespace, "jobs", operation));
  }
  return `tenure:job:${name}`;
}

function check({ name, schedule, dialect, timeZone, clearSchedule, catchUpMs, maxAttempts, backoffMs }: Definition) {
  requireShortName(name);
  if (schedule !== undefined && clearSchedule) throw invalid("a definition cannot both give a schedule and clear it");
  if (schedule === undefined && dialect) throw invalid("a dialect says how to read a schedule, so give one with it");
  if (schedule && schedule.length > LONGEST_SCHEDULE)
    throw invalid(`a schedule has at most ${LONGEST_SCHEDULE} characters`);
  if (timeZone) checkTimeZone(timeZone);
  if (maxAttempts && maxAttempts > MOST_ATTEMPTS)
    throw invalid(`a job makes at most ${MOST_ATTEMPTS} attempts, not ${maxAttempts}`);
  if (backoffMs !== undefined) checkSpan("the backoff", backoffMs, 0);
  if (catchUpMs !== undefined) checkSpan("the catch-up time", catchUpMs, 1_000);
}

function merge(stored: Timing | undefined, given: Definition): Timing {
  const timeZone = given.timeZone ?? stored?.timeZone ?? DEFAULTS.timeZone;
  if (given.clearSchedule) return { timeZone };
  const { schedule = stored?.schedule, dialect = schedule === stored?.schedule ? stored?.dialect : undefined } = given;
  return { schedule, dialect, timeZone };
}

function firstTime({ schedule: expression, timeZone }: Timing, now: number) {
  if (expression === undefined) return undefined;
  const schedule = new Schedule(expression, timeZone);
  // One whose years have passed is valid, so that its workers can still start.
  if (schedule.after(0) === undefined) throw invalid(`the schedule ${JSON.stringify(expression)} never comes due`);
  return schedule.after(now);
}
