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

const inFolder = (folder: string, ...names: string[]) => names.map((name) => `${folder}/${name}`);

const RECORDS = [
  ...inFolder("store", "context", "hashes", "access", "tokens", "server", "recovery"),
  ...inFolder("leases", "record", "requests"),
  ...inFolder("locks", "record", "holders"),
];
const VIEWS = ["locks/queue", "locks/describe", "watch/changes"];
const MEMOS = ["store/chores", "store/memos"];

const calls = (...files: string[]) => new Script([...RECORDS, "store/operations", ...files, "call"]);

export const scripts = {
  batch: new Script([
    ...RECORDS,
    ...VIEWS,
    ...MEMOS,
    "store/events",
    "store/tally",
    "leases/inbox",
    ...inFolder("locks", "grant", "revoke", "acquire", "release", "uncontended"),
    ...inFolder("leases", "open", "lifetime"),
    "store/sweep",
    "batch",
  ]),
  exists: new Script(["admin/exists"]),
  locks: calls(
    ...VIEWS,
    "store/events",
    "leases/inbox",
    "locks/revoke",
    ...inFolder("admin", "list", "operations", "overview"),
    "watch/operations",
  ),
  sequences: calls(...MEMOS, "sequences/operations"),
  jobs: calls(
    ...MEMOS,
    ...inFolder("jobs", "record", "copies", "runs", "items", "claims", "outcomes", "work", "manage", "view", "period"),
  ),
};
