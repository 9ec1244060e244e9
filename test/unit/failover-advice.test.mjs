import fc from "fast-check";
import { expect, test } from "vitest";
import { judgeCluster, judgeSentinel } from "../../src/redis/failover-advice.ts";

const set = (downAfter, timeout) =>
  `on each Sentinel, SENTINEL SET main down-after-milliseconds ${downAfter} failover-timeout ${timeout}`;
const OR_TTL = ", or use a longer TTL";

test.for([
  [30_000, 180_000, 30_000, "so a failover may cost", set(4_700, 4_700) + OR_TTL],
  [3_000, 180_000, 30_000, "so a failover with a split vote may cost", set(3_000, 5_500) + OR_TTL],
  [30_000, 3_000, 30_000, "so a failover may cost", set(8_100, 3_000) + OR_TTL],
  [3_000, 6_000, 15_000, "with a split vote", `use a TTL of 20 s or more, and ${set(1_700, 3_000)}`],
  [3_000, 1_000, 30_000, "may abandon a failover", set(3_000, 3_000)],
  [undefined, undefined, 30_000, "failover-timeout cannot be read", set(4_700, 4_700) + OR_TTL],
])("Sentinel time-outs of %s and %s ms do not suit a TTL of %i ms", ([downAfter, timeout, ttlMs, detail, fix]) => {
  const finding = judgeSentinel("main", downAfter, timeout, ttlMs);
  expect(finding).toEqual({ status: "warn", check: "failover", detail: expect.stringContaining(detail), fix });
});

test.for([
  [15_000, false, 30_000, `on each node, CONFIG SET cluster-node-timeout 10700${OR_TTL}`],
  [15_000, true, 30_000, `on each node, CONFIG SET cluster-node-timeout 2700${OR_TTL}`],
  [undefined, false, 30_000, `on each node, CONFIG SET cluster-node-timeout 10700${OR_TTL}`],
  [500, true, 10_000, "use a TTL of 15 s or more, and on each node, CONFIG SET cluster-node-timeout 500"],
])("a node timeout of %s ms (split votes: %s) does not suit a TTL of %i ms", ([timeout, canSplit, ttlMs, fix]) => {
  expect(judgeCluster(timeout, canSplit, ttlMs)).toMatchObject({ status: "warn", fix });
});

test("following a fix ends the warning, and lowers no setting to where failovers misfire", () => {
  const ms = (max) => fc.oneof(fc.integer({ min: 500, max: 20_000 }), fc.integer({ min: 500, max }));
  const after = ({ fix = "" }, words, unchanged) => Number(new RegExp(`${words} (\\d+)`).exec(fix)?.[1] ?? unchanged);
  const ttlAfter = (finding, ttlMs) => Math.round(after(finding, "a TTL of", ttlMs / 1_000) * 1_000);
  const property = fc.property(ms(60_000), ms(600_000), ms(3_600_000), fc.boolean(), (down, timeout, ttlMs, split) => {
    const sentinel = judgeSentinel("main", down, timeout, ttlMs);
    const [newDown, newTimeout] = [after(sentinel, "milliseconds", down), after(sentinel, "timeout", timeout)];
    expect(judgeSentinel("main", newDown, newTimeout, ttlAfter(sentinel, ttlMs)).status).toBe("ok");
    expect(newDown).toBeGreaterThanOrEqual(Math.min(down, 1_000));
    expect(newTimeout).toBeGreaterThanOrEqual(3_000);

    const cluster = judgeCluster(down, split, ttlMs);
    expect(judgeCluster(after(cluster, "timeout", down), split, ttlAfter(cluster, ttlMs)).status).toBe("ok");
    expect(after(cluster, "timeout", down)).toBeGreaterThanOrEqual(Math.min(down, 1_000));
  });
  fc.assert(property, { seed: 1, numRuns: 1_000 });
});
