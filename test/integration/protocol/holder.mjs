// Holds the lock "a" until it is killed: node holder.mjs ADDRESS NAMESPACE TTL_MS GRACE_MS
import { RawClient } from "../../support/raw-client.mjs";

const [address, namespace, ttlMs, graceMs] = process.argv.slice(2);
const hold = new RawClient(address, namespace).hold("a", { ttlMs: Number(ttlMs), graceMs: Number(graceMs) });
await hold.renewEvery(100).granted();
console.log("granted");
console.log((await hold.ended).reason);
