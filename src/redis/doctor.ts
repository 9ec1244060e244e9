import { checkPrimary, type Finding } from "./checks.js";
import { adviseOnFailover } from "./failover-advice.js";
import { PrimaryWatch } from "./primary/watch.js";
import { describeAddress, type RedisTarget } from "./url.js";

const CONNECTION_FIX =
  "check the URL and the login; the user needs +info, in a Cluster +cluster|nodes, and on Sentinels " +
  "+sentinel|myid +sentinel|master +sentinel|sentinels +sentinel|get-master-addr-by-name";

/** The checks that a coordinator makes at its start, and advice on failover. It writes nothing. */
export async function examine(target: RedisTarget, ttlMs: number): Promise<Finding[]> {
  const watch = new PrimaryWatch(target);
  try {
    const addresses = (await watch.primaries()).map(({ address }) => address);
    const checks = await Promise.all(addresses.map((address) => checkPrimary(target.login, address)));
    const named: Finding = { status: "ok", check: "primary", detail: addresses.map(describeAddress).join(", ") };
    return [named, ...checks.flat(), ...(await adviseOnFailover(target, addresses, ttlMs))];
  } catch (error) {
    return [{ status: "fail", check: "primary", detail: (error as Error).message, fix: CONNECTION_FIX }];
  } finally {
    watch.stop();
  }
}
