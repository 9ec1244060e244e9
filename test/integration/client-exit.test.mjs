// What keeps a process alive. These also pin that grpc-js hands its sockets to a connector, and leaves them unref'd.
import { expect } from "vitest";
import { makeAuthority } from "../support/certificates.mjs";
import { Coordinator } from "../support/coordinator.mjs";
import { sceneTests, TTL } from "../support/scene.mjs";

const test = sceneTests({ atOnce: 4 });

async function withTls(scene) {
  const authority = await makeAuthority("ours");
  const { certFile, keyFile } = await authority.issue();
  const args = ["--tls-cert", certFile, "--tls-key", keyFile];
  const via = scene.own(await Coordinator.start({ redis: scene.redis, maxTtl: `${TTL}ms`, args }));
  return { via, tls: { caFile: authority.certFile } };
}

const SETUPS = {
  "one address": () => ({}),
  "a name": ({ coordinator }) => ({ address: `localhost:${coordinator.port}` }),
  "several addresses": async (scene) => ({ address: `${(await scene.relay()).address},${scene.coordinator.address}` }),
  TLS: withTls,
  renewInThread: () => ({ renewInThread: true }),
};

/** Had the process waited for its idle lease to close, the second lock would open it again. */
async function locksAgainAtExit(client) {
  await client.withLock("x", () => {});
  let opens = 0;
  client.on("connected", () => opens++);
  process.once("beforeExit", async () => {
    await client.withLock("x", () => {});
    process.once("beforeExit", () => console.log(`opens: ${opens}`));
  });
}

/** Its timers are unref'd, so they fire only while the client keeps the process alive. */
async function waitsAndHolds(client, pauseMs) {
  const pause = () => new Promise((resolve) => setTimeout(resolve, pauseMs).unref());
  await client.withLock("first", () => {});
  const lock = await client.acquire("x", { onQueued: () => pause().then(() => console.log("still waiting")) });
  await pause();
  console.log(`held: ${lock.held}`);
  await lock.release();
}

for (const [setup, optionsFor] of Object.entries(SETUPS)) {
  test(`with ${setup}, an open idle lease lets the process exit`, async (scene) => {
    const worker = scene.worker(locksAgainAtExit, { ...(await optionsFor(scene)), dropGraceMs: TTL });
    expect(await worker.exited).toMatchObject({ code: 0, stdout: "opens: 0\n", stderr: "" });
  });

  test(`with ${setup}, a wait and a lock that follow an idle time keep the process alive`, async (scene) => {
    const lock = await (await scene.client()).acquire("x");
    const worker = scene.worker(waitsAndHolds, { ...(await optionsFor(scene)), input: TTL / 2 });
    await worker.waitFor(/still waiting/);
    await lock.release();
    expect(await worker.exited).toMatchObject({ code: 0, stdout: "still waiting\nheld: true\n", stderr: "" });
  });
}
