import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { aclFix, doctor } from "../../support/failover.mjs";
import { freePort, Process, temporaryDirectory } from "../../support/process.mjs";
import { expectServes, makeRedisTls } from "../../support/secure-redis.mjs";
import { until } from "../../support/topologies/index.mjs";

vi.setConfig({ testTimeout: 180_000 });

const tls = await makeRedisTls();
const USER = ["--user", "locks", "on", ">hunter2"];

test.concurrent("Sentinel works over mutual TLS, with ACL users that have only what doctor asks for", async () => {
  await using redis = await tls.startRedis(USER);
  const [port, file] = [await freePort(), join(temporaryDirectory(), "sentinel.conf")];
  const startSentinel = async (rules) => {
    const users = ["user default off", `user watcher on >hunter+3 ${rules}`];
    writeFileSync(file, [`sentinel monitor main 127.0.0.1 ${redis.tlsPort} 1`, ...users].join("\n"));
    const args = [file, "--sentinel", "--bind", "127.0.0.1", "--port", "0", "--tls-port", `${port}`, ...tls.args];
    const sentinel = new Process(redis.binary, args);
    await sentinel.waitFor(/\+monitor/);
    return sentinel;
  };
  const anonymous = `rediss+sentinel://locks:hunter2@127.0.0.1:${port}/main`;
  const url = `${anonymous}?sentinel_username=watcher&sentinel_password=hunter+3`;

  const strict = await startSentinel("");
  expect((await doctor(anonymous, ...tls.identify)).stdout).toMatch(/needs \?sentinel_password/);
  const [{ fix }] = (await doctor(url, ...tls.identify)).findings;
  await strict.stop();
  await using _sentinel = await startSentinel(/\+sentinel.*/.exec(fix)[0]);
  await redis.call(...aclFix(await doctor(url, ...tls.identify)));
  expect(await expectServes(url, tls.identify)).not.toContain("hunter");
});

test.concurrent("a Cluster works over mutual TLS, with an ACL user that has only what doctor asks for", async ({
  onTestFinished,
}) => {
  const nodes = [];
  onTestFinished(() => Promise.all(nodes.map((node) => node.stop())));
  for (const slots of [
    [0, 5460],
    [5461, 10922],
    [10923, 16383],
  ]) {
    const bus = await freePort();
    const cluster = ["--cluster-enabled", "yes", "--tls-cluster", "yes", "--cluster-port", `${bus}`];
    const node = Object.assign(await tls.startRedis([...cluster, ...USER]), { bus });
    await node.call("CLUSTER", "ADDSLOTSRANGE", ...slots);
    for (const other of nodes) await node.call("CLUSTER", "MEET", "127.0.0.1", other.tlsPort, other.bus);
    nodes.push(node);
  }
  for (const node of nodes) {
    await until("the Cluster to form", async () => (await node.call("CLUSTER", "INFO")).includes("state:ok"));
  }
  const url = `rediss+cluster://locks:hunter2@${nodes[0].tlsAddress}`;
  const command = aclFix(await doctor(url, ...tls.identify));
  for (const node of nodes) await node.call(...command);
  expect(await expectServes(url, tls.identify)).not.toContain("hunter");
});
