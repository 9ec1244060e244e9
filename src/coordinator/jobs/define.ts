import type { Caller } from "../calls.js";
import { requireShortName } from "../names.js";
import { invalid } from "../refusal.js";
import { checkTimeZone, Schedule } from "./schedule.js";
import { checkSpan } from "./span.js";

const MOST_ATTEMPTS = 1_000;
const LONGEST_SCHEDULE = 1_000;

export interface Definition {
  name: string;
  schedule?: string;
  timeZone?: string;
  catchUpMs?: number;
  maxAttempts?: number;
  backoffMs?: number;
  keepSettings: boolean;
}

/** Resolves with the lock that the job's workers hold. */
export async function defineJob(caller: Caller, namespace: string, definition: Definition): Promise<string> {
  const { name, schedule, timeZone = "UTC", catchUpMs, maxAttempts = 3, backoffMs = 1_000 } = definition;
  requireShortName(name);
  checkTimeZone(timeZone);
  if (maxAttempts > MOST_ATTEMPTS) throw invalid(`a job makes at most ${MOST_ATTEMPTS} attempts, not ${maxAttempts}`);
  checkSpan("the backoff", backoffMs, 0);
  if (catchUpMs !== undefined) checkSpan("the catch-up time", catchUpMs, 1_000);
  const nextAt = schedule === undefined ? undefined : await firstTime(caller, namespace, schedule, timeZone);
  const settings = {
    name,
    schedule,
    timeZone,
    catchUpMs,
    maxAttempts,
    backoffMs,
    nextAt,
    keepSettings: definition.keepSettings,
  };
  await caller.call(namespace, "jobs", { operation: "define", ...settings, maxJobs: caller.limits.jobs });
  return `tenure:job:${name}`;
}

async function firstTime(caller: Caller, namespace: string, expression: string, timeZone: string) {
  if (expression.length > LONGEST_SCHEDULE) throw invalid(`a schedule has at most ${LONGEST_SCHEDULE} characters`);
  const schedule = new Schedule(expression, timeZone);
  // One whose years have passed is valid, so that its workers can still start.
  if (schedule.after(0) === undefined) throw invalid(`the schedule ${JSON.stringify(expression)} never comes due`);
  const { now } = await caller.call<{ now: number }>(namespace, "jobs", { operation: "clock" });
  return schedule.after(now);
}
