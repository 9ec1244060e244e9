import { isOverdue, isStalled } from "../coordinator/lateness.js";
import type { JobRecord } from "../coordinator/operations.js";

/** What about a job calls for a person, the gravest first. */
export function concernsOf(job: JobRecord): string[] {
  const { workers, current } = job;
  const concerns = {
    overdue: isOverdue(job),
    stalled: isStalled(job),
    failing: Boolean(current?.setAside),
    failed: job.failedRuns > 0 && job.last?.state !== "succeeded",
    undefined: job.undefined,
    unattended: !job.undefined && workers === 0 && Boolean(job.schedule || current || job.queuedRuns),
    paused: job.paused,
    failedBefore: job.failedRuns > 0 && job.last?.state === "succeeded",
  };
  return Object.entries(concerns).flatMap(([name, holds]) => (holds ? [name] : []));
}

/** A failure that a good run has followed is still shown, but must not crowd out what is wrong now. */
export const needsLook = ({ concerns }: { concerns: string[] }) => concerns.some((each) => each !== "failedBefore");
