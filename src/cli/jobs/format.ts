import ms from "ms";
import type { ClaimInfo, JobInfo, RunInfo, SetAsideItem } from "../../../clients/typescript/index.js";
import { isOverdue, isStalled } from "../../coordinator/lateness.js";
import { describeClient } from "../locks/format.js";
import { printable } from "../printable.js";
import { asTable, asTime as time } from "../table.js";

export function jobsAsTable(jobs: JobInfo[]): string {
  const rows = jobs.map((job) => [
    job.name,
    job.schedule ? `${job.schedule} ${job.timeZone}${job.dialect && ` (${job.dialect})`}` : "on demand",
    time(job.nextAt),
    `${job.workers}`,
    job.current ? `${stateOf(job.current)} ${progress(job.current)}` : "-",
    `${job.queuedRuns}`,
    job.last?.state ?? "-",
    `${job.failedRuns}`,
    notesOn(job),
  ]);
  return asTable(["NAME", "SCHEDULE", "NEXT", "WORKERS", "NOW", "QUEUED", "LAST", "FAILED", "NOTE"], rows);
}

function notesOn(job: JobInfo): string {
  const { paused, last, overdueMs = 0, stalledMs = 0 } = job;
  // The protocol tells how long the last good run took only while no other has ended since.
  const tookMs = last?.state === "succeeded" ? last.durationMs : undefined;
  const overdue = isOverdue({ ...job, tookMs }) && `no success for ${ms(overdueMs)} since it was due`;
  return [paused && "paused", isStalled(job) && `stalled for ${ms(stalledMs)}`, overdue].filter(Boolean).join(", ");
}

const stateOf = ({ state, cancelling }: RunInfo) => (cancelling ? "cancelling" : state);

export function claimsAsTable(claims: ClaimInfo[]): string {
  const rows = claims.map(({ token, ageMs, attempt, runId, size, item, ...worker }) => [
    `${token}`,
    describeClient(worker),
    ms(ageMs),
    `${attempt}`,
    runId,
    item ?? (size === 0 ? "(producing)" : `(one of ${size})`),
  ]);
  return asTable(["CLAIM", "WORKER", "AGE", "ATTEMPT", "RUN", "ITEM"], rows);
}

export function runsAsTable(runs: RunInfo[]): string {
  const rows = runs.map((run) => [
    run.id,
    stateOf(run),
    progress(run),
    `${run.setAside}`,
    `${run.retries}`,
    `${run.workers.length}`,
    time(run.startedAt),
    run.durationMs === undefined ? "-" : ms(run.durationMs),
    lastSkipped(run) + (run.error ?? ""),
  ]);
  return asTable(["RUN", "STATE", "DONE", "SET ASIDE", "RETRIES", "WORKERS", "STARTED", "TOOK", "ERROR"], rows);
}

function lastSkipped({ scheduledAt, skippedUntil }: RunInfo): string {
  return skippedUntil && scheduledAt && skippedUntil > scheduledAt ? `and each time up to ${time(skippedUntil)}: ` : "";
}

export function setAsideAsTable(items: SetAsideItem<unknown>[]): string {
  return asTable(
    ["ITEM", "ERROR"],
    items.map(({ text, error }) => [text, error]),
  );
}

/** Each item keeps its producer's text, since parsing it could round a number. */
export function setAsideAsJson(items: SetAsideItem<unknown>[]): string {
  const entries = items.map(({ text, error }) => `{"item":${oneLineOfJson(text)},"error":${JSON.stringify(error)}}`);
  return printable(`[${entries.join(",")}]`);
}

function oneLineOfJson(text: string): string {
  try {
    JSON.parse(text);
    return text.replace(/[\t\n\r]/g, " ");
  } catch {
    // A client with no SDK may send any text.
    return JSON.stringify(text);
  }
}

export function progress({ state, done, total }: RunInfo): string {
  return state === "producing" ? `${total} listed` : `${done}/${total}`;
}
