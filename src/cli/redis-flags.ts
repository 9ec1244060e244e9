import { readFileSync } from "node:fs";
import { type Command, Option } from "commander";
import { parseRedisUrl, type RedisTarget } from "../redis/url.js";
import { Exit, failWith } from "./exit.js";
import { parsePath } from "./path.js";

export interface RedisFlags {
  redis?: string;
  redisCa?: string;
  redisCert?: string;
  redisKey?: string;
}

export function addRedisFlags(command: Command, description: string): Command {
  const file = (name: string, help: string) =>
    new Option(`--redis-${name} <file>`, help).env(`TENURE_REDIS_${name.toUpperCase()}`).argParser(parsePath);
  // The URL is parsed later, because commander would repeat a bad value, password and all.
  return command
    .addOption(new Option("--redis <url>", description).env("TENURE_REDIS"))
    .addOption(file("ca", "the authority that signed Redis's certificate, if the system does not know it"))
    .addOption(file("cert", "a client certificate for Redis"))
    .addOption(file("key", "that certificate's private key"));
}

export function redisTarget({ redis = "", redisCa, redisCert, redisKey }: RedisFlags): Promise<RedisTarget> {
  return failWith(Exit.usage, () => {
    if (!redisCert !== !redisKey) throw new Error("--redis-cert and --redis-key go together");
    const [ca, cert, key] = [redisCa, redisCert, redisKey].map((path) => path && readFileSync(path));
    return parseRedisUrl(redis, { ca, cert, key });
  });
}
