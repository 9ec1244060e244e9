import keySlot from "cluster-key-slot";
import type { Redis } from "ioredis";
import { describeFailure, infoField, logIn, openConnection } from "./connection.js";
import { HINT_CHANNEL } from "./constants.js";
import type { Sampled } from "./primary/watch.js";
import { describeAddress, type Login, type RedisTarget } from "./url.js";

const CHECK_TIMEOUT_MS = 5_000;
const KEY = "tenure:{default}:meta";
const CHANNEL = `${HINT_CHANNEL}0`;

/** A sample call of each command that the coordinator or its scripts use. */
export const NEEDED_COMMANDS = [
  ["EVALSHA", "0", "1", KEY],
  ["INFO"],
  ["TIME"],
  ["RENAME", KEY, KEY],
  ["PUBLISH", CHANNEL, "0"],
  ["SUBSCRIBE", CHANNEL],
  ...["GET", "DEL", "UNLINK", "HKEYS", "SPOP", "ZCARD", "EXISTS", "HLEN", "LLEN", "LPOP"].map((name) => [name, KEY]),
  ...["SET", "INCRBY", "HGET", "HMGET", "HDEL", "HSCAN", "SADD", "ZREM", "ZSCORE", "RPUSH", "PEXPIRE", "LINDEX"].map(
    (name) => [name, KEY, "0"],
  ),
  ...[
    "HSET",
    "ZADD",
    "ZCOUNT",
    "ZLEXCOUNT",
    "ZRANGE",
    "ZRANGEBYLEX",
    "ZRANGEBYSCORE",
    "ZREMRANGEBYSCORE",
    "HINCRBY",
    "LRANGE",
    "LREM",
    "LTRIM",
  ].map((name) => [name, KEY, "0", "0"]),
];

/** It asks without running anything, and raises an error for a command that does not exist. */
const FIND_REFUSED = `
  local refused = {}
  for _, call in ipairs(redis.acl_check_cmd and cjson.decode(ARGV[1]) or {}) do
    local exists, allowed = pcall(redis.acl_check_cmd, unpack(call))
    if not (exists and allowed) then refused[#refused + 1] = call[1] end
  end
  return refused`;

/** Does what some services forbid in a script, whatever the user's rights. It returns what failed, and how. */
const REHEARSE = `
  for _, step in ipairs({
    { 'run INFO', function() assert(string.find(redis.call('INFO', 'server'), 'run_id:'), 'it has no run_id') end },
    { 'run TIME', function() redis.call('TIME') end },
    { 'use a key that it has not declared', function() redis.call('EXISTS', KEYS[1] .. ':other') end },
    { 'use cmsgpack', function() cmsgpack.unpack(cmsgpack.pack({})) end },
    { 'run PUBLISH', function() redis.call('PUBLISH', ARGV[1], '') end },
  }) do
    local ok, problem = pcall(step[2])
    if not ok then return step[1] .. ': ' .. (type(problem) == 'table' and problem.err or tostring(problem)) end
  end`;
/** The slot is on the move, or the Cluster is failing over. */
const SLOT_ELSEWHERE = /^(ASK|MOVED|TRYAGAIN|CLUSTERDOWN) /;

export interface Finding {
  /** A coordinator refuses to start on a "fail". */
  status: "ok" | "warn" | "fail";
  check: string;
  detail: string;
  fix?: string;
}

/** Whether one primary has all that a coordinator needs. */
export async function checkPrimary(target: RedisTarget, { address, slot }: Sampled): Promise<Finding[]> {
  const redis = await openConnection(target.login, address, CHECK_TIMEOUT_MS);
  try {
    const info = await redis.info("server", "replication", "stats", "memory");
    const findings = [checkIdentity(info), await checkCommands(redis, target, slot), checkEviction(info)];
    findings.push(...(await checkProtection(redis, target.login)));
    return findings.map((finding) => ({ ...finding, detail: `${describeAddress(address)}: ${finding.detail}` }));
  } catch (error) {
    throw describeFailure(address, error);
  } finally {
    redis.disconnect();
  }
}

/** Where a URL with TLS or a password protects less than it seems to. */
async function checkProtection(redis: Redis, login: Login): Promise<Finding[]> {
  const findings: Finding[] = [];
  const warn = (check: string, detail: string, fix: string) => findings.push({ status: "warn", check, detail, fix });
  if (login.tls?.rejectUnauthorized === false) {
    const fix = "give its CA with --redis-ca, and take ssl_cert_reqs=none or its like out of the URL";
    warn("tls", "its certificate is not checked, so another server could pose as it", fix);
  } else if (login.tls?.checkServerIdentity) {
    const fix = "use a name on its certificate, and take ssl_check_hostname out of the URL";
    warn("tls", "its name is not checked, so any server with a certificate from the CA could pose as it", fix);
  }
  if (!(await logIn(redis, login))) {
    const fix = "set requirepass; or, if the URL means a user with no password, write USER:@HOST";
    warn("login", "the URL has a password, but Redis asks for none", fix);
  }
  return findings;
}

function checkIdentity(info: string): Finding {
  const fields = ["run_id", "master_replid", "master_replid2", "evicted_keys", "uptime_in_seconds"];
  const missing = fields.filter((field) => infoField(info, field) === undefined);
  const valkey = infoField(info, "valkey_version");
  const version = valkey ? `Valkey ${valkey}` : `Redis ${infoField(info, "redis_version")}`;
  if (missing.length === 0) return { status: "ok", check: "server", detail: version };
  const detail = `INFO lacks ${missing.join(", ")}, so lost data would go unnoticed`;
  return {
    status: "fail",
    check: "server",
    detail,
    fix: "connect to Redis 7 or later, or Valkey, with no proxy between",
  };
}

async function checkCommands(redis: Redis, target: RedisTarget, slot: number): Promise<Finding> {
  const failure = { status: "fail", check: "commands" } as const;
  // Some services refuse a script with no key, and a Cluster's node one with another node's.
  let tag = 0;
  while (target.topology.kind === "cluster" && keySlot(`~${tag}`) !== slot) tag++;
  const run = (script: string, argument: string) => redis.eval(script, 1, `tenure:{~${tag}}:absent`, argument);
  let refused: string[] = [];
  let forbidden: unknown;
  try {
    refused = (await run(FIND_REFUSED, JSON.stringify(NEEDED_COMMANDS))) as string[];
    forbidden = await run(REHEARSE, CHANNEL);
  } catch (error) {
    const { name, message } = error as Error;
    if (name !== "ReplyError" || /^(LOADING|BUSY) /.test(message)) throw error;
    if (/^NOPERM|unknown command/.test(message)) refused = ["EVAL"];
    else if (!SLOT_ELSEWHERE.test(message)) forbidden = `run: ${message}`;
  }
  if (refused.length > 0) {
    const fix = `undo any rename-command, and run: ${aclCommand(target)}`;
    return { ...failure, detail: `missing or not allowed: ${refused.join(", ")}`, fix };
  }
  if (!forbidden) return { status: "ok", check: "commands", detail: "all that are needed are allowed" };
  const fix = "use a service that runs Redis or Valkey itself: docs/redis.md lists the providers";
  return { ...failure, detail: `a script cannot ${forbidden}`, fix };
}

/** It adds a selector, since Redis refuses a plain pattern for a user who already has all keys or channels. */
export function aclCommand({ topology, login }: RedisTarget): string {
  const names = ["EVAL", ...NEEDED_COMMANDS.map(([name]) => name), "WAIT"];
  if (login.db !== 0) names.push("SELECT");
  if (topology.kind === "cluster") names.push("CLUSTER|NODES");
  const rules = names.map((name) => `+${name}`.toLowerCase()).join(" ");
  return `ACL SETUSER ${login.username ?? "default"} (~tenure:* &tenure:* ${rules})`;
}

function checkEviction(info: string): Finding {
  const policy = infoField(info, "maxmemory_policy") ?? "unknown";
  const limited = infoField(info, "maxmemory") !== "0";
  if (limited && policy.startsWith("allkeys")) {
    const detail = `maxmemory-policy ${policy} lets Redis evict locks`;
    return {
      status: "fail",
      check: "eviction",
      detail,
      fix: "set maxmemory-policy to noeviction or a volatile-* policy",
    };
  }
  return { status: "ok", check: "eviction", detail: limited ? `maxmemory-policy ${policy}` : "no memory limit" };
}
