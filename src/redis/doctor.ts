import { aclCommand, checkPrimary, type Finding } from "./checks.js";
import { adviseOnFailover } from "./failover-advice.js";
import { PrimaryWatch } from "./primary/watch.js";
import { describeAddress, type RedisTarget } from "./url.js";

const SENTINEL_RULES = "+sentinel|myid +sentinel|master +sentinel|sentinels +sentinel|get-master-addr-by-name";

/** The checks that a coordinator makes at its start, and advice on failover. It writes nothing. */
export async function examine(target: RedisTarget, ttlMs: number): Promise<Finding[]> {
  const watch = new PrimaryWatch(target);
  try {
    const { named, failure } = await watch.primaries();
    const addresses = named.map(({ address }) => address);
    const primaries: Finding[] = [
      { status: "ok", check: "primary", detail: addresses.map(describeAddress).join(", ") },
    ];
    if (failure) {
      const fix = "bring that shard back: its namespaces are unavailable";
      primaries.push({ status: "warn", check: "primary", detail: failure.message, fix });
    }
    const checks = await Promise.all(addresses.map((address) => checkPrimary(target, address)));
    return [...primaries, ...checks.flat(), ...(await adviseOnFailover(target, addresses, ttlMs))];
  } catch (error) {
    const { message } = error as Error;
    return [{ status: "fail", check: "primary", detail: message, fix: fixFor(message, target) }];
  } finally {
    watch.stop();
  }
}

function fixFor(failure: string, target: RedisTarget): string {
  if (/NOPERM.*sentinel/.test(failure)) return `on each Sentinel, allow the user ${SENTINEL_RULES}`;
  if (/NOPERM|unknown command/.test(failure)) return `undo any rename-command, and run: ${aclCommand(target)}`;
  return "check the URL, the login and the certificates, and that the servers are up and reach each other";
}
