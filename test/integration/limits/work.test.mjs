import { expect, test } from "vitest";
import { startLimited } from "../../support/limited.mjs";
import { failureOf, sdk } from "../../support/scene.mjs";

test("watches, sequences and jobs are refused past their limits, by name", async () => {
  const limits = {
    watches: 2,
    "watched-prefixes": 1,
    sequences: 1,
    jobs: 1,
    "queued-runs": 1,
    "items-per-run": 3,
    "requests-per-lease": 3,
  };
  await using coordinator = await startLimited(limits);
  await using client = await sdk.connect({ address: coordinator.address });
  const refusal = async (promise) => {
    const error = await failureOf(promise);
    expect(error).toBeInstanceOf(sdk.LimitExceededError);
    return /over the limit (\S+)/.exec(error.message)[1];
  };

  expect(await refusal(client.acquire(["a", "b", "c", "d"]))).toBe("requests-per-lease=3");
  await client.acquire("a");
  await client.watch({ prefix: "a" }).next();
  expect(await refusal(client.watch({ prefix: "b" }).next())).toBe("watched-prefixes=1");
  await client.watch("a").next();
  expect(await refusal(client.watch("a").next())).toBe("watches=2");

  const seed = () => null;
  await client.sequence("a", { seed }).next();
  expect(await refusal(client.sequence("b", { seed }).next())).toBe("sequences=1");
  expect(await client.sequence("a", { seed }).next()).toBe(2n);

  const job = await client.job("a", { maxAttempts: 1 });
  expect(await refusal(client.job("b", { maxAttempts: 1 }))).toBe("jobs=1");
  const { id } = await job.trigger();
  expect(await refusal(job.trigger())).toBe("queued-runs=1");
  await client.job("a", { maxAttempts: 1, produce: () => [1, 2, 3, 4] });
  expect((await job.wait(id)).error).toMatch(/items-per-run=3/);
});
