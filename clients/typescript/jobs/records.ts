import { fromDuration } from "../../../proto/typescript/duration.js";
import {
  type ClaimStatus,
  type Job,
  JobServiceService,
  type Run,
  RunState,
} from "../../../proto/typescript/gen/tenure/v1/job.js";
import type { Calls } from "../connection/calls.js";
import { listed } from "../connection/pages.js";

export interface RunInfo {
  id: string;
  /** A run has failed if `produce` used up its attempts, or if it set items aside. */
  state: "queued" | "producing" | "consuming" | "succeeded" | "failed" | "cancelled" | "skipped";
  /** It has been cancelled, and ends when the claims under way have. */
  cancelling: boolean;
  scheduledAt?: Date;
  /** No scheduled time from `scheduledAt` to this ran. */
  skippedUntil?: Date;
  key?: string;
  createdAt: Date;
  startedAt?: Date;
  endedAt?: Date;
  /** From its start to its end. */
  durationMs?: number;
  /** How many items it has so far. */
  total: number;
  done: number;
  /** How many items it gave up on. `job.setAside` lists them. */
  setAside: number;
  /** How often an item has failed and been queued again. */
  retries: number;
  /** Why `produce` last failed, or why the run was skipped. */
  error?: string;
  /** The first 100 clients that took part. */
  workers: { host: string; pid: number; label: string }[];
}

export interface JobInfo {
  name: string;
  /** Empty for a job that runs only on demand. */
  schedule: string;
  /** Empty unless one was given. */
  dialect: string;
  timeZone: string;
  /** In the past while a run is due and cannot start. */
  nextAt?: Date;
  /** Each process counts as often as its concurrency. */
  workers: number;
  queuedRuns: number;
  /** Among the runs that are kept as history. */
  failedRuns: number;
  /** The run that is under way. */
  current?: RunInfo;
  /** The run that ended last. */
  last?: RunInfo;
  paused: boolean;
  /** When a run last succeeded. */
  succeededAt?: Date;
  /** Since the first scheduled time that no successful run has followed. */
  overdueMs?: number;
  /** For how long a run has been held up: by one item, or because no worker takes its work. */
  stalledMs?: number;
}

/** What one worker is doing. */
export interface ClaimInfo {
  token: bigint;
  runId: string;
  host: string;
  pid: number;
  label: string;
  /** How many items it has, or 0 if it is producing. */
  size: number;
  /** The first 1,000 bytes of the item at hand, as JSON. A worker with several names it within 2 s. */
  item?: string;
  attempt: number;
  /** Since the worker began that item, or last added to the list. */
  ageMs: number;
}

export function toClaimInfo({ worker, age, ...same }: ClaimStatus): ClaimInfo {
  return { ...same, host: "", pid: 0, label: "", ...worker, ageMs: fromDuration(age) ?? 0 };
}

export function listJobs(calls: Calls): AsyncGenerator<JobInfo> {
  return listed(async (pageToken) => {
    const page = await calls.once(JobServiceService.listJobs, { pageToken });
    return [page.jobs.map(toJobInfo), page.nextPageToken];
  });
}

function toJobInfo({ current, last, overdue, stalled, ...same }: Job): JobInfo {
  const delays = { overdueMs: fromDuration(overdue), stalledMs: fromDuration(stalled) };
  return { ...same, ...delays, current: current && toRunInfo(current), last: last && toRunInfo(last) };
}

export function toRunInfo(run: Run): RunInfo {
  const { startedAt, endedAt } = run;
  return {
    ...run,
    state: RunState[run.state].toLowerCase() as RunInfo["state"],
    createdAt: run.createdAt as Date,
    durationMs: startedAt && endedAt && endedAt.getTime() - startedAt.getTime(),
    error: run.error || undefined,
  };
}
