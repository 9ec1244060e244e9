import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { drawChart } from "./chart.mjs";
import { results } from "./report.mjs";

if (!existsSync(join(import.meta.dirname, "node_modules"))) {
  execFileSync("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund"], {
    cwd: import.meta.dirname,
    stdio: "inherit",
  });
}
const { Rig } = await import("./rig.mjs");
const modules = await Promise.all(
  ["locks", "replicated", "namespaces", "scale", "sdks", "jobs", "idle", "sparse", "rules", "outages", "recovery"].map(
    (file) => import(`./measures/${file}.mjs`),
  ),
);
const measures = Object.assign({}, ...modules);
const COMPARISONS = ["throughput", "serial", "contention"];

const options = { rounds: { type: "string", default: "3" }, chart: { type: "string" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const chosen = positionals.length > 0 ? positionals : [...new Set([...COMPARISONS, ...Object.keys(measures)])];
const unknown = chosen.find((name) => !Object.hasOwn(measures, name));
if (unknown) throw new Error(`no benchmark "${unknown}": choose from ${Object.keys(measures).join(", ")}`);
if (!/^[1-9]\d*$/.test(values.rounds)) throw new Error("--rounds takes a whole number from 1");
if (values.chart && !COMPARISONS.every((name) => chosen.includes(name)))
  throw new Error(`--chart needs ${COMPARISONS.join(", ")}`);

const rig = new Rig();
const [, redisVersion] = /redis_version:(\S+)/.exec(await (await rig.tenure()).redis.call("INFO", "server"));
console.log(`${cpus().length} x ${cpus()[0].model}, Node ${process.version}, Redis ${redisVersion}`);
for (const name of chosen) {
  await measures[name](rig, Number(values.rounds));
  await rig.giveBack();
}
await rig.stop();
if (values.chart) writeFileSync(values.chart, drawChart(results));
