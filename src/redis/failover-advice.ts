import type { Redis } from "ioredis";
import type { Finding } from "./checks.js";
import { infoField, openConnection } from "./connection.js";
import { sentinelField } from "./primary/sentinel.js";
import { type Address, describeAddress, type Login, type RedisTarget } from "./url.js";

const TIMEOUT_MS = 2_000;
/** What an election, a promotion and the news of it take once a primary is judged to be down. */
const ELECTION_MS = 2_000;
/** A Cluster's nodes take up to this many node timeouts to agree that one is down. */
const CLUSTER_TIMEOUTS = 1.5;

/** Whether holders with this TTL will outlast a failover. None of it bears on safety. */
export async function adviseOnFailover(target: RedisTarget, primaries: Address[], ttlMs: number): Promise<Finding[]> {
  const { topology, login } = target;
  const outageMs = Math.floor((ttlMs * 2) / 3 - Math.max(100, ttlMs * 0.03) - 1_000);
  const findings: Finding[] = [
    outageMs > 0
      ? {
          status: "ok",
          check: "outage",
          detail: `holders with a TTL of ${ttlMs} ms outlast an outage of ${outageMs} ms`,
        }
      : { status: "warn", check: "outage", detail: `a TTL of ${ttlMs} ms outlasts no outage`, fix: "use a longer TTL" },
  ];
  if (topology.kind === "single") return findings;

  const detectionMs = outageMs - ELECTION_MS;
  for (const address of primaries) {
    findings.push(
      ...(await withConnection(login, address, async (redis) => [
        checkReplicas(address, await redis.info("replication")),
        ...(topology.kind === "cluster" ? [await checkNodeTimeout(redis, address, detectionMs)] : []),
      ])),
    );
  }
  if (topology.kind === "sentinel") {
    const ask = (redis: Redis) => redis.call("SENTINEL", "MASTER", topology.name) as Promise<string[]>;
    const fields = await Promise.any(topology.seeds.map((seed) => withConnection(topology.login, seed, ask))).catch(
      () => undefined,
    );
    findings.push(...checkSentinels(fields, topology.name, detectionMs));
  }
  return findings;
}

function checkReplicas(address: Address, info: string): Finding {
  const replicas = Number(infoField(info, "connected_slaves"));
  const detail = `${describeAddress(address)}: ${replicas} connected`;
  if (replicas > 0) return { status: "ok", check: "replicas", detail };
  return { status: "warn", check: "replicas", detail, fix: "add a replica, or nothing can take over" };
}

async function checkNodeTimeout(redis: Redis, address: Address, detectionMs: number): Promise<Finding> {
  const setting = "cluster-node-timeout";
  // Managed services disable CONFIG.
  const [, value] = (await redis.config("GET", setting).catch(() => [])) as string[];
  const finding = judgeTimeout(setting, value, detectionMs / CLUSTER_TIMEOUTS, `on each node, CONFIG SET ${setting}`);
  return { ...finding, detail: `${describeAddress(address)}: ${finding.detail}` };
}

function checkSentinels(fields: string[] | undefined, name: string, detectionMs: number): Finding[] {
  const setting = "down-after-milliseconds";
  const value = fields && sentinelField(fields, setting);
  const timeout = judgeTimeout(setting, value, detectionMs, `on each Sentinel, SENTINEL SET ${name} ${setting}`);
  if (!fields) return [timeout];
  const count = Number(sentinelField(fields, "num-other-sentinels")) + 1;
  const detail = `${count} known`;
  if (count >= 3) return [{ status: "ok", check: "sentinels", detail }, timeout];
  return [{ status: "warn", check: "sentinels", detail, fix: "run three, or losing one stops all locks" }, timeout];
}

function judgeTimeout(setting: string, value: string | undefined, longestMs: number, command: string): Finding {
  const suggested = Math.floor(longestMs / 100) * 100;
  const detail = `${setting} ${value === undefined ? "cannot be read" : `is ${value}`}`;
  if (Number(value) <= longestMs) return { status: "ok", check: "failover", detail };
  const fix = suggested >= 500 ? `${command} ${suggested}, or use a longer TTL` : "use a TTL of 10 s or more";
  return { status: "warn", check: "failover", detail: `${detail}, so a failover may cost holders their locks`, fix };
}

async function withConnection<Result>(login: Login, address: Address, use: (redis: Redis) => Promise<Result>) {
  const redis = await openConnection(login, address, TIMEOUT_MS);
  try {
    return await use(redis);
  } finally {
    redis.disconnect();
  }
}
