import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { chooseReader } from "../../../src/coordinator/jobs/cron/choose.ts";
import { Schedule } from "../../../src/coordinator/jobs/schedule.ts";
import { Refusal } from "../../../src/coordinator/refusal.ts";
import { expressions, timesOf } from "../../support/cron.mjs";
import { Process, temporaryDirectory } from "../../support/process.mjs";

const COUNT = 12;
/** Quartz stops a hundred years from today. */
const HORIZON = Date.UTC(2100, 0);
let classpath;

async function run(command, args, input) {
  const process = new Process(command, args, { cwd: import.meta.dirname });
  process.child.stdin.end(input);
  const { code, stdout, stderr } = await process.exited;
  expect(code, stderr || stdout).toBe(0);
  return stdout;
}

beforeAll(async () => {
  const file = join(temporaryDirectory(), "classpath");
  await run("mvn", ["--batch-mode", "--quiet", "dependency:build-classpath", `-Dmdep.outputFile=${file}`]);
  classpath = readFileSync(file, "utf8");
}, 300_000);

/** Quartz skips a W that falls on a Monday if it is first asked on that Monday, so those start with a month. */
const startOf = (expression, index) =>
  /W /.test(expression) ? Date.UTC(2027, index % 48) - 1_000 : Date.UTC(2027, 0) + index * 37_123_457;
const shown = (times) => times?.filter((time) => time < HORIZON).map((time) => new Date(time).toISOString()) ?? null;

/** For each expression, its next times, or null if it is refused. */
async function library(dialect, list) {
  const input = list.map((expression, index) => `${startOf(expression, index)},${COUNT},${expression}\n`).join("");
  const output = await run("java", ["-XX:TieredStopAtLevel=1", "-cp", classpath, "NextTimes.java", dialect], input);
  return output.trim().split("\n").map(JSON.parse).map(shown);
}

function tenure(dialect, list) {
  return list.map((expression, index) => {
    try {
      return shown(
        timesOf(new Schedule(expression, "UTC", chooseReader(expression, dialect)), startOf(expression, index), COUNT),
      );
    } catch (error) {
      if (error instanceof Refusal) return null;
      throw error;
    }
  });
}

const RARE = [
  "0 0 9 ? * SUN-SUN",
  "0 0 9 ? * SUN-TUE",
  "0 0 9 ? * SUN/2",
  "0 0 9 ? * */2",
  "0 0 9 ? * mon-fri",
  "0 0 9 ? * MONDAY",
  "0 0 9 ? * FRI-MON",
  "0 0 9 ? * 5-0",
  "0 0 9 1 JAN/3 ?",
  "0 0 9 1 NOV-FEB ?",
  "0 0 9 L-27 * ?",
  "0 0 9 30-2 * ?",
  "0 0 9 1W * ?",
  "0 0 9 31W * ?",
  "0 0 9 ? * ?",
  "0 0 22-2 * * ?",
  "0 0/0 * * * ?",
  "0 /5 * * * ?",
  "0 */60 * * * ?",
  "0 0 9 1 1 ? */3",
];

/**
 * Half have one time a day, so that their next times reach into other months. So has each with a W: on such a day,
 * which of several times Quartz gives depends on when it is asked.
 */
function samples(dialect, count) {
  const daily = (each, index) => (index % 2 || /W /.test(each) ? each.replace(/^(\S+ ){3}/, "0 0 9 ") : each);
  return [...RARE, ...expressions(dialect, count).map(daily)];
}

test.for(["spring", "quartz"])("the dialect %s takes what the library takes, and gives its times", async (dialect) => {
  const list = samples(dialect, 3_000);
  const [theirs, ours] = [await library(dialect, list), tenure(dialect, list)];
  const results = list.map((expression, index) => ({ expression, theirs: theirs[index], ours: ours[index] }));
  expect(results.filter(({ theirs, ours }) => `${theirs}` !== `${ours}`)).toEqual([]);
  expect(theirs.filter((times) => times?.length).length).toBeGreaterThan(1_000);
});

test("with no dialect, an expression is accepted only with the times of each library that takes it", async () => {
  const list = samples("quartz", 1_500);
  const [spring, quartz] = await Promise.all([library("spring", list), library("quartz", list)]);
  const accepted = tenure(undefined, list).flatMap((ours, index) =>
    ours ? { expression: list[index], ours, theirs: [spring[index], quartz[index]].filter(Boolean) } : [],
  );
  expect(accepted.filter(({ ours, theirs }) => theirs.some((times) => `${times}` !== `${ours}`))).toEqual([]);
  expect(accepted.filter(({ theirs }) => theirs.length === 2).length).toBeGreaterThan(100);
});
