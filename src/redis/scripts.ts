import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Redis } from "ioredis";

const LUA_DIRECTORY = join(dirname(require.resolve("tenure/package.json")), "src/redis/lua");

/** Lua in Redis has no `require`, so a script is its files in order. Each may use what those before it define. */
export class Script {
  readonly source: string;
  readonly #sha: string;

  constructor(files: string[]) {
    this.source = files.map((file) => readFileSync(join(LUA_DIRECTORY, `${file}.lua`), "utf8")).join("\n");
    this.#sha = createHash("sha1").update(this.source).digest("hex");
  }

  async run(redis: Redis, namespace: string, input: object): Promise<unknown> {
    const args = [`tenure:{${namespace}}:meta`, `tenure:{${namespace}}:absent`, JSON.stringify(input)];
    try {
      return await redis.evalsha(this.#sha, 2, ...args);
    } catch (error) {
      if (!(error as Error).message.startsWith("NOSCRIPT")) throw error;
      return await redis.eval(this.source, 2, ...args);
    }
  }
}

const RECORDS = ["store/context", "store/hashes", "leases/record", "leases/requests", "locks/record"];

export const scripts = {
  batch: new Script([
    ...RECORDS,
    "store/access",
    "store/tokens",
    "store/server",
    "store/recovery",
    "store/events",
    "leases/inbox",
    "locks/queue",
    "locks/grant",
    "locks/acquire",
    "locks/release",
    "leases/open",
    "leases/lifetime",
    "store/sweep",
    "batch",
  ]),
  list: new Script([...RECORDS, "admin/list"]),
};
