// `npm run model`: checks the recovery protocol with Spin. README.md explains the output.
import { execFile } from "node:child_process";
import { copyFileSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { program } from "commander";
import { LARGE_RUNS, RUNS } from "./runs.mjs";

const SOURCE = fileURLToPath(new URL(".", import.meta.url));
const MEMORY_MB = 3_500;
const DEPTH = 1_000_000;
const TIMEOUT_MS = 600_000;

program
  .name("npm run model --")
  .argument("[names...]", "the runs to make (default: all but the large ones)")
  .option("--large", "add the large configurations")
  .option("--trail", "print the trail of every violation, and not only of an unexpected one")
  .parse();
const options = program.opts();

async function execute(directory, command, args) {
  const settings = { cwd: directory, timeout: TIMEOUT_MS, maxBuffer: 2 ** 28 };
  const { stdout } = await promisify(execFile)(command, args, settings).catch((error) => {
    throw new Error(`${error.message}${error.stdout}`);
  });
  return stdout;
}

/** The verifier exits with 0 whatever it finds, and counts no error when it gives up. */
function verdictOf(output) {
  const violated = output.match(/assertion violated\s+!\((\w+)\)/);
  if (violated) return violated[1];
  if (/too small|MEMLIM|out of memory|Search not completed/.test(output)) return "cut short";
  return /errors: 0\b/.test(output) ? "safe" : "error";
}

async function verify(directory, { bounds, expected }) {
  const defines = Object.entries(bounds).map(([name, value]) => `-D${name}=${value}`);
  // Breadth first finds the shortest trail, and so soon that optimizing would cost more than it saves.
  const search = expected === "safe" ? ["-O1"] : ["-O0", "-DBFS"];
  await execute(directory, "spin", [...defines, "-a", "recovery.pml"]);
  await execute(directory, "gcc", [
    ...search,
    "-w",
    "-DSAFETY",
    "-DNOREDUCE",
    `-DMEMLIM=${MEMORY_MB}`,
    "-o",
    "pan",
    "pan.c",
  ]);
  const output = await execute(directory, "./pan", ["-n", `-m${DEPTH}`, `-w${expected === "safe" ? 24 : 22}`]);
  return {
    output,
    verdict: verdictOf(output),
    states: Number(output.match(/([\d.e+]+) states, stored/)?.[1]),
    trail: async () =>
      (await execute(directory, "spin", [...defines, "-t", "-T", "recovery.pml"]))
        .split("\n")
        .filter((line) => line.startsWith("> "))
        .map((line) => `    ${line.slice(2)}`)
        .join("\n"),
  };
}

async function check(run) {
  const directory = mkdtempSync(join(tmpdir(), "tenure-model-"));
  try {
    for (const file of readdirSync(SOURCE).filter((name) => name.endsWith(".pml"))) {
      copyFileSync(join(SOURCE, file), join(directory, file));
    }
    const start = performance.now();
    const { output, verdict, states, trail } = await verify(directory, run);
    const seconds = ((performance.now() - start) / 1000).toFixed(1);
    const isCaught = !["safe", "cut short", "error"].includes(verdict);
    const isExpected = verdict === run.expected;
    const columns = [
      run.name.padEnd(38),
      (isCaught ? `caught: ${verdict}` : verdict).padEnd(22),
      `${states.toLocaleString("en-US").padStart(11)} states`,
      `${seconds.padStart(6)} s`,
    ];
    const lines = [`${columns.join("")}${isExpected ? "" : `  UNEXPECTED, should be ${run.expected}`}`];
    if (isCaught && (options.trail || !isExpected)) lines.push(await trail());
    console.log(lines.join("\n"));
    if (!isCaught && verdict !== "safe") console.log(output);
    if (!isExpected) process.exitCode = 1;
  } finally {
    rmSync(directory, { recursive: true });
  }
}

const all = [...RUNS, ...LARGE_RUNS];
const named = program.args.map(
  (name) => all.find((run) => run.name === name) ?? program.error(`There is no run named ${name}.`),
);
const runs = named.length > 0 ? named : options.large ? all : RUNS;
// A large run can take all of `MEMORY_MB`.
const lanes = runs.some((run) => LARGE_RUNS.includes(run)) ? 1 : Math.min(availableParallelism(), 4);
const queue = runs.values();
const lane = async () => {
  for (const run of queue) await check(run);
};
await Promise.all(Array.from({ length: lanes }, lane));
