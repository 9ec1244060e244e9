import { describeFailure, infoField, openConnection } from "../connection.js";
import type { RedisTarget } from "../url.js";
import { CHECK_LIFETIME_MS, type Locator, type Primary } from "./locator.js";

/** A plain address names whichever server a new connection reaches. An old one may lead to a replaced primary. */
export class SingleLocator implements Locator {
  constructor(private readonly target: RedisTarget) {}

  async check(): Promise<Primary> {
    const { address } = this.target;
    const redis = await openConnection(this.target, address, CHECK_LIFETIME_MS);
    try {
      const info = await redis.info("server", "replication");
      if (infoField(info, "role") !== "master") throw new Error("it is not a primary");
      const runId = infoField(info, "run_id") as string;
      return { address, id: runId, runId };
    } catch (error) {
      throw describeFailure(address, error);
    } finally {
      redis.disconnect();
    }
  }
}
