import type { Caller } from "../calls.js";
import { YEAR_MS } from "../kind.js";
import { checkName, requireShortName } from "../names.js";
import { invalid } from "../refusal.js";
import { checkItems } from "./items.js";
import { checkTimeZone, Schedule } from "./schedule.js";

const MOST_ATTEMPTS = 1_000;
const MOST_KEY_BYTES = 256;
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

export interface Trigger {
  name: string;
  requestId: string;
  key?: string;
  items?: string[];
}

export async function triggerRun(caller: Caller, namespace: string, { name, requestId, key, items }: Trigger) {
  requireShortName(name);
  if (!/^[\da-z-]{1,64}$/i.test(requestId)) throw invalid("a request id has 1 to 64 letters, digits or dashes");
  if (key !== undefined && checkName(key, MOST_KEY_BYTES)) throw invalid(`a key has 1 to ${MOST_KEY_BYTES} bytes`);
  if (items) checkItems(items);
  const runId = key === undefined ? `trigger:${requestId}` : `key:${key}`;
  const run = { name, runId, request: requestId, key, items, maxQueued: caller.limits.queuedRuns };
  const { created } = await caller.call<{ created: boolean }>(namespace, "jobs", { operation: "trigger", ...run });
  return { runId, created };
}

/** Resolves with the id of the run. Without one, it takes the latest that the operation suits. */
export async function changeRun(
  caller: Caller,
  namespace: string,
  operation: "retry" | "cancel",
  { name, runId }: { name: string; runId: string },
): Promise<{ runId: string }> {
  requireShortName(name);
  const maxQueued = caller.limits.queuedRuns;
  return await caller.call(namespace, "jobs", { operation, name, runId: runId || undefined, maxQueued });
}

export async function deleteJob(caller: Caller, namespace: string, name: string): Promise<void> {
  requireShortName(name);
  await caller.call(namespace, "jobs", { operation: "delete", name });
}

export async function oncePer(
  caller: Caller,
  namespace: string,
  { name, periodMs, token }: { name: string; periodMs: number; token?: bigint },
): Promise<{ due: boolean }> {
  const refusal = checkName(name);
  if (refusal) throw refusal;
  checkSpan("the period", periodMs, 1_000);
  const maxMemos = 2 * caller.limits.sequences;
  return await caller.call(namespace, "jobs", {
    operation: "once_per",
    name,
    periodMs,
    token: token?.toString(),
    maxMemos,
  });
}

function checkSpan(what: string, ms: number, leastMs: number): void {
  if (ms < leastMs || ms > YEAR_MS) throw invalid(`${what} is from ${leastMs} ms to 366 days, not ${ms} ms`);
}
