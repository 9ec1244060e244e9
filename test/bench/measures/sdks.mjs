// The SDKs beside each other, and the Java SDK beside Redisson.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Driver } from "../../conformance/driver.mjs";
import { chosenDrivers, chosenSdks, runScripts, SDKS } from "../../conformance/sdks.mjs";
import { Process } from "../../support/process.mjs";
import { interleave, summarize, verdict } from "../report.mjs";
import { resultOf, TTL_MS } from "../rig.mjs";

async function cycles(command, address, work) {
  const driver = new Driver(command);
  try {
    return await (await driver.connect({ address, ttlMs: TTL_MS })).send("cycles", work).result;
  } finally {
    // A kill would leave its last locks to the grace.
    driver.process.child.stdin.end();
    await driver.process.exited;
  }
}

function prepare(sdks) {
  if (runScripts(sdks, "prepare").length > 0) throw new Error("an SDK could not be built");
}

export async function sdks(rig, rounds) {
  prepare(chosenSdks());
  const [{ address }, drivers] = [await rig.tenure(), Object.fromEntries(chosenDrivers())];
  const work = { names: 1, warmUpMs: 3_000, durationMs: 2_000 };
  const samples = await interleave(Object.keys(drivers), rounds, (name) => cycles(drivers[name], address, work));
  const { typescript, ...others } = summarize("Each SDK, one cycle at a time", samples);
  for (const [name, { perSecond }] of Object.entries(others))
    verdict(`${name}'s time over TypeScript's`, typescript.perSecond / perSecond, { atMost: 2 });
}

export async function redisson(rig, rounds) {
  prepare(["java"]);
  const cwd = join(import.meta.dirname, "../peers/redisson");
  execFileSync("mvn", ["-B", "-q", "dependency:build-classpath", "-Dmdep.outputFile=target/classpath"], {
    cwd,
    stdio: "inherit",
  });
  const java = ["-cp", readFileSync(join(cwd, "target/classpath"), "utf8"), "Cycles.java"];
  const { address, redisUrl } = await rig.tenure();
  for (const names of [256, 1]) {
    const work = { names, warmUpMs: 6_000, durationMs: 2_000 };
    const run = (kind) =>
      resultOf(new Process("java", [...java, redisUrl, kind, ...Object.values(work).map(String)], { cwd }));
    const contenders = {
      Tenure: () => cycles(SDKS.java.drivers.java, address, work),
      "Redisson, fenced": () => run("fenced"),
      "Redisson, fair": () => run("fair"),
    };
    summarize(
      `Java, ${names} in flight`,
      await interleave(Object.keys(contenders), Math.min(rounds, 3), (name) => contenders[name]()),
    );
  }
}
