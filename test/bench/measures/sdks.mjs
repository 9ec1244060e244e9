// The SDKs beside each other, and the Java SDK beside Redisson and ZooKeeper's own client.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Driver } from "../../conformance/driver.mjs";
import { chosenDrivers, chosenSdks, runScripts, SDKS } from "../../conformance/sdks.mjs";
import { Process } from "../../support/process.mjs";
import { ZOOKEEPER_CLASSES } from "../peers/servers.mjs";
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

async function prepare(sdks) {
  if ((await runScripts(sdks, "prepare")).length > 0) throw new Error("an SDK could not be built");
}

export async function sdks(rig, rounds) {
  await prepare(chosenSdks());
  const [{ address }, drivers] = [await rig.tenure(), Object.fromEntries(chosenDrivers())];
  const work = { names: 1, warmUpMs: 10_000, durationMs: 2_000 };
  const samples = await interleave(Object.keys(drivers), rounds, (name) => cycles(drivers[name], address, work));
  const { typescript, ...others } = summarize("Each SDK, one cycle at a time", samples);
  for (const [name, { perSecond }] of Object.entries(others))
    verdict(`${name}'s time over TypeScript's`, typescript.perSecond / perSecond, { atMost: 2 });
}

export async function java(rig, rounds) {
  await prepare(["java"]);
  const cwd = join(import.meta.dirname, "../peers/java");
  execFileSync("mvn", ["-B", "-q", "dependency:build-classpath", "-Dmdep.outputFile=target/classpath"], {
    cwd,
    stdio: "inherit",
  });
  const redisson = ["-cp", readFileSync(join(cwd, "target/classpath"), "utf8"), "RedissonCycles.java"];
  const { address, redisUrl, zooKeeper } = await rig.peers();
  for (const names of [256, 1]) {
    const work = { names, warmUpMs: 10_000, durationMs: 2_000 };
    const run = (kind) =>
      resultOf(new Process("java", [...redisson, redisUrl, kind, ...Object.values(work).map(String)], { cwd }));
    const contenders = {
      Tenure: () => cycles(SDKS.java.drivers.java, address, work),
      "Redisson, fenced": () => run("fenced"),
      "Redisson, fair": () => run("fair"),
    };
    const recipe = [
      "-cp",
      ZOOKEEPER_CLASSES,
      "ZooKeeperCycles.java",
      zooKeeper,
      `${work.warmUpMs}`,
      `${work.durationMs}`,
    ];
    if (names === 1) contenders.ZooKeeper = () => resultOf(new Process("java", recipe, { cwd }));
    const { Tenure, ZooKeeper } = summarize(
      `Java, ${names} in flight`,
      await interleave(Object.keys(contenders), Math.min(rounds, 3), (name) => contenders[name]()),
    );
    if (ZooKeeper) verdict("times ZooKeeper", Tenure.perSecond / ZooKeeper.perSecond, { atLeast: 1 });
  }
}
