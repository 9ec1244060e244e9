import type { JobRecord } from "./operations.js";

type Page = { jobs: JobRecord[]; cursor: string };

/** Each job once, though a scan can give one on two pages. There is no page if the namespace is unused. */
export async function allJobs(pageAt: (cursor: string) => Promise<Page | undefined>): Promise<JobRecord[]> {
  const jobs = new Map<string, JobRecord>();
  let cursor = "0";
  do {
    const page = await pageAt(cursor);
    for (const job of page?.jobs ?? []) jobs.set(job.name, job);
    cursor = page?.cursor ?? "0";
  } while (cursor !== "0");
  return [...jobs.values()];
}
