// `npm run chaos`: records a run on each topology and judges it. docs/fault-testing.md explains the output.
import { randomInt } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { InvalidArgumentError, Option, program } from "commander";
import { parseTime } from "../../dist/src/cli/time.js";
import { TOPOLOGIES } from "../support/topologies/index.mjs";
import { check } from "./checker/check.mjs";
import { explain, summary, total } from "./checker/report.mjs";
import { readHistory } from "./history/reader.mjs";
import { recordRun } from "./stage.mjs";

const NAMES = Object.keys(TOPOLOGIES);

function parseRate(text) {
  if (!/^[1-9]\d{2,}$/.test(text)) throw new InvalidArgumentError("It must be a whole number, 100 or more.");
  return Number(text);
}

/** npm runs scripts from the package's root. */
const parsePath = (text) => resolve(process.env.INIT_CWD ?? ".", text);

const options = program
  .name("npm run chaos --")
  .addOption(new Option("--topology <names...>", "where to run, one after another").choices(NAMES).default(NAMES))
  .addOption(new Option("--duration <time>", "of faults on each topology").argParser(parseTime).default(32_000, "32s"))
  .option("--seed <text>", "decides the faults (default: a random one)")
  .option("--rate <grants>", "the most grants a second", parseRate, 2_500)
  .option("--keep <directory>", "save histories here; otherwise only a failed run's is kept", parsePath)
  .option("--check <directory>", "judge one saved history, and run nothing", parsePath)
  .parse()
  .opts();

function judge(directory) {
  const result = check(readHistory(directory));
  if (!result.run) program.error(`${directory} holds no history`);
  console.log(`${summary(`${result.run.topology}, seed ${result.run.seed}`, result)}\n`);
  if (result.violations.length > 0) {
    console.log(`${explain(result, () => readHistory(directory))}\nThe history and logs are in ${directory}\n`);
    process.exitCode = 1;
  }
  return result;
}

async function runAll({ topology: topologies, duration, seed = `${randomInt(1e9)}`, rate, keep }) {
  if (keep) mkdirSync(keep, { recursive: true });
  const results = [];
  for (const topology of topologies) {
    const directory = mkdtempSync(join(keep ?? tmpdir(), `tenure-chaos-${topology}-`));
    console.log(`Running ${topology} with seed ${seed}, recording in ${directory}`);
    await recordRun({ topology, durationMs: duration, seed, rate, directory });
    results.push(judge(directory));
    if (!keep && results.at(-1).violations.length === 0) rmSync(directory, { recursive: true });
  }
  if (results.length > 1) console.log(summary("In all", total(results)));
}

if (options.check) judge(options.check);
else await runAll(options);
