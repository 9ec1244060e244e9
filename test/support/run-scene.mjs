import { connect } from "tenure";
import { afterAll } from "vitest";
import { Coordinator } from "./coordinator.mjs";
import { script } from "./run.mjs";
import { emptyDatabase } from "./shared-redis.mjs";

/** A coordinator that grants at once, for a whole file of tests of `tenure run`. `sh` runs a script that reaches it. */
export async function runScene(maxTtl) {
  const coordinator = await Coordinator.start({ redis: await emptyDatabase(), maxTtl });
  const client = await connect({ address: coordinator.address });
  afterAll(async () => {
    await client.close();
    await coordinator.stop();
  });
  await client.withLock("recovery is over", () => {});
  const sh = (text, { env, ...options } = {}) =>
    script(text, { ...options, env: { TENURE_ADDRESS: coordinator.address, ...env } });
  return { coordinator, client, sh };
}
