import type { Caller } from "../calls.js";
import { requireShortName, toCursor } from "../names.js";
import { Refusal } from "../refusal.js";
import { fromLua, type LuaList } from "../store.js";

/** Times are in ms since 1970. */
export interface RunRecord {
  id: string;
  /** Counts the job's runs. */
  number: number;
  state: "queued" | "running" | "succeeded" | "failed" | "cancelled";
  sealed: boolean;
  scheduledAt?: number;
  key?: string;
  createdAt: number;
  startedAt?: number;
  endedAt?: number;
  total: number;
  done: number;
  setAside: number;
  retries: number;
  error?: string;
  /** Each `owner` is JSON. */
  workers: LuaList<{ owner: string }>;
}

export interface JobRecord {
  name: string;
  schedule?: string;
  dialect?: string;
  timeZone: string;
  nextAt?: number;
  workers: number;
  queuedRuns: number;
  failedRuns: number;
  current?: RunRecord;
  last?: RunRecord;
}

export async function listJobs(caller: Caller, namespace: string, pageToken: string) {
  const operation = { operation: "list_jobs", cursor: toCursor(pageToken) };
  const page = await caller.read<{ cursor: string; jobs: LuaList<JobRecord> }>(namespace, "jobs", operation);
  return { jobs: fromLua(page?.jobs ?? []), nextPageToken: !page || page.cursor === "0" ? "" : page.cursor };
}

export async function listRuns(caller: Caller, namespace: string, name: string, runId: string): Promise<RunRecord[]> {
  const { runs } = await readJob<{ runs: LuaList<RunRecord> }>(caller, namespace, "list_runs", { name, runId });
  return fromLua(runs).sort((a, b) => b.number - a.number);
}

export async function listSetAside(caller: Caller, namespace: string, query: RunQuery & { offset: number }) {
  type Page = { runId: string; items: LuaList<string>; errors: LuaList<string> };
  const { runId, items, errors } = await readJob<Page>(caller, namespace, "list_set_aside", query);
  return { runId, items: fromLua(items).map((text, index) => ({ text, error: fromLua(errors)[index] ?? "" })) };
}

interface RunQuery {
  name: string;
  runId: string;
}

async function readJob<Result>(caller: Caller, namespace: string, operation: string, query: RunQuery): Promise<Result> {
  requireShortName(query.name);
  const result = await caller.read<Result>(namespace, "jobs", { operation, ...query, runId: query.runId || undefined });
  if (!result) throw new Refusal("NOT_FOUND", "no worker has defined this job");
  return result;
}
