import { expect, test } from "vitest";
import { jobsAsTable } from "../../dist/src/cli/jobs/format.js";
import { concernsOf } from "../../dist/src/http/job-concerns.js";

const MINUTE = 60_000;
const RUNNING = { state: "consuming", done: 0, total: 1 };

test.for([
  ["on time, with no workers", { workers: 0 }, false],
  ["just due, with no workers", { workers: 0, overdueMs: 1 }, true],
  ["late by under a minute", { overdueMs: MINUTE - 1 }, false],
  ["late by a minute", { overdueMs: MINUTE }, true],
  ["running for as long as it did before", { current: RUNNING, overdueMs: 11 * MINUTE - 1 }, false],
  ["running for a minute longer than before", { current: RUNNING, overdueMs: 11 * MINUTE }, true],
])("the page and the command agree on a job that is %s", ([, state, overdue]) => {
  const job = { name: "mail", workers: 1, last: { state: "succeeded", durationMs: 10 * MINUTE }, ...state };
  expect(concernsOf({ ...job, tookMs: 10 * MINUTE }).includes("overdue")).toBe(overdue);
  expect(jobsAsTable([job]).includes("no success for")).toBe(overdue);
});
