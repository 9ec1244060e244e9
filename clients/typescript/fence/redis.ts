import "../bundled.js";

import { type Cluster, Command, type Redis } from "ioredis";
import { checkKeys, checkType } from "../checks.js";
import { InvalidArgumentError, StaleTokenError } from "../errors.js";
import { REDIS } from "./gen/statements.js";
import { checkFenceable, type Fenceable, type PruneOptions, unusedSeconds } from "./guard.js";

export { StaleTokenError } from "../errors.js";
export type { Fenceable, PruneOptions };

const DEFAULT_KEY = "tenure:fence";

type Argument = string | number | bigint | Buffer;
type Words = [command: string, ...args: Argument[]];
type Work<Result> = (transaction: FencedRedis) => Result | PromiseLike<Result>;

export interface FenceOptions {
  /** The hash that keeps the tokens. On a Cluster it must be in the slot of your keys. Default: `tenure:fence`. */
  key?: string;
}

/** Each call checks the token and runs its commands in one step. Replies come as Redis gives them to a script. */
export interface FencedRedis {
  call(...words: Words): Promise<unknown>;
  /** For a value that is not UTF-8 text, which `call` would garble. */
  callBuffer(...words: Words): Promise<unknown>;
  /** Runs several commands with nothing between them, and resolves with their replies. */
  multi(commands: Words[]): Promise<unknown[]>;
}

/** Presents the token, and then runs `work`. It and each call reject with a `StaleTokenError` once the token is stale. */
export function fenced<Result>(redis: Redis | Cluster, lock: Fenceable, work: Work<Result>): Promise<Result>;
export function fenced<Result>(
  redis: Redis | Cluster,
  lock: Fenceable,
  options: FenceOptions,
  work: Work<Result>,
): Promise<Result>;
export async function fenced<Result>(
  redis: Redis | Cluster,
  lock: Fenceable,
  third: FenceOptions | Work<Result>,
  fourth?: Work<Result>,
): Promise<Result> {
  const [options = {}, work] = typeof third === "function" ? [undefined, third] : [third, fourth];
  if (typeof work !== "function") throw new InvalidArgumentError("fenced needs a function as its last argument");
  checkKeys(options, ["key"]);
  checkType("key", options.key, "string");
  const { names, token } = checkFenceable(lock);

  async function run(method: "call" | "callBuffer", commands: Words[]): Promise<unknown[]> {
    const build = (keyPrefix?: string) =>
      commands.map(([name, ...args]) => new Command(name.toLowerCase(), args as string[], { keyPrefix }));
    // The driver puts its prefix on a script's keys, but cannot know that some of its arguments are keys too.
    const keys = [options.key ?? DEFAULT_KEY, ...build().flatMap((command) => command.getKeys())];
    const words = build(redis.options.keyPrefix).flatMap(({ name, args }) => [
      args.length + 1,
      name,
      ...(args as string[]),
    ]);
    const reply = await redis[method]("eval", [
      REDIS.fence,
      keys.length,
      ...keys,
      `${token}`,
      names.length,
      ...names,
      ...words,
    ]);
    const [accepted, result, highest] = reply as [number | string, unknown, string | Buffer];
    if (Number(accepted) === 1) return result as unknown[];
    throw new StaleTokenError(String(result), token, BigInt(String(highest)));
  }

  await run("call", []);
  return await work({
    multi: (commands) => run("call", commands),
    call: async (...words) => (await run("call", [words]))[0],
    callBuffer: async (...words) => (await run("callBuffer", [words]))[0],
  });
}

/** Forgets unused resources, whose old tokens are still refused. Resolves with how many. */
export async function pruneFence(redis: Redis | Cluster, options: PruneOptions & FenceOptions): Promise<number> {
  const { key = DEFAULT_KEY, ...rest } = options ?? {};
  const seconds = unusedSeconds(rest as PruneOptions);
  let [cursor, total] = ["0", 0];
  do {
    const [next, count] = (await redis.eval(REDIS.prune, 1, key, seconds, cursor)) as [string, number];
    [cursor, total] = [next, total + Number(count)];
  } while (cursor !== "0");
  return total;
}
