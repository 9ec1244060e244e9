import { beforeAll, expect, test, vi } from "vitest";
import { Deployment, doctor, expectHandOff, expectKept, nextRecovery } from "../../support/failover.mjs";
import { TOPOLOGIES, until } from "../../support/topologies/index.mjs";
import { valkeyBinary } from "../../support/valkey.mjs";

vi.setConfig({ testTimeout: 180_000, hookTimeout: 180_000 });
beforeAll(() => {
  process.env.REDIS_SERVER = valkeyBinary();
});

const FAULTS = {
  single: ({ nodes }) => nodes[0].restart(),
  sentinel: ({ sentinels, name }) => until("a failover", () => sentinels[0].call("SENTINEL", "FAILOVER", name)),
  cluster: async (redis) => (await redis.replicas())[0].call("CLUSTER", "FAILOVER"),
};

test.concurrent.for(Object.keys(FAULTS))(
  "on Valkey, a %s deployment hands off and outlasts its primary",
  async (kind) => {
    await using deployment = await Deployment.start(TOPOLOGIES[kind], { coordinators: 2, downAfterMs: 30_000 });
    const { code, findings } = await doctor(deployment.redis.url);
    expect(code).toBe(0);
    expect(findings.find(({ check }) => check === "server").detail).toMatch(/: Valkey \d/);
    await expectHandOff(deployment.coordinators);
    const lock = await (await deployment.client()).acquire("x");
    const recovery = nextRecovery(deployment.coordinators[0]);
    await FAULTS[kind](deployment.redis);
    await recovery;
    await expectKept(lock, await deployment.client({ via: deployment.coordinators[1] }));
  },
);
