// Very many leases from one process. The SDK would cost more than the coordinator does, so these are bare HTTP/2 streams.
import { randomBytes } from "node:crypto";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { BareConnection } from "./bare-connection.mjs";
import { frame, LeaseResponse, leaseHeaders } from "./lease-wire.mjs";

const {
  address,
  namespace,
  count,
  connections,
  prefix,
  locksEach = 1,
  ttlMs,
  renewMs = ttlMs / 3,
} = JSON.parse(process.argv[2]);
const TICK_MS = 20;
const OPENS_AT_ONCE = 400;

const sessions = [];
const leases = [];
const tally = { granted: 0, lastGrantAt: 0, renewed: 0, lost: 0, longestGapMs: 0 };

async function open(index) {
  sessions[index % connections] ??= new BareConnection(address, leaseHeaders(namespace));
  const lease = { session: sessions[index % connections], keepAlives: 0, renewedAt: performance.now() };
  let buffered;
  let onAnswer;
  lease.id = lease.session.open({
    data(chunk) {
      buffered = buffered ? Buffer.concat([buffered, chunk]) : chunk;
      while (buffered?.length >= 5 && buffered.length >= 5 + buffered.readUInt32BE(1)) {
        const end = 5 + buffered.readUInt32BE(1);
        receive(lease, LeaseResponse.decode(buffered.subarray(5, end)));
        buffered = end < buffered.length ? buffered.subarray(end) : undefined;
      }
      onAnswer?.();
      onAnswer = undefined;
    },
    end() {
      if (onAnswer) throw new Error(`lease ${index} was refused`);
      lease.ended = true;
      tally.lost++;
    },
  });
  const requests = Array.from({ length: locksEach }, (_, lock) => ({
    id: lock + 1,
    name: `${prefix}/${index}/${lock}`,
    noWait: false,
  }));
  lease.session.write(lease.id, frame({ open: { secret: randomBytes(16), stream: 1, requests } }));
  await new Promise((resolve) => (onAnswer = resolve));
  leases.push(lease);
}

function receive(lease, { granted, renewed, refused }) {
  if (refused.length > 0) throw new Error(refused[0].message);
  if (granted.length > 0) [tally.granted, tally.lastGrantAt] = [tally.granted + granted.length, Date.now()];
  if (!renewed) return;
  tally.renewed++;
  tally.longestGapMs = Math.max(tally.longestGapMs, performance.now() - lease.renewedAt);
  lease.renewedAt = performance.now();
}

// Each lease has its turn once in an interval, spread evenly.
const keepAlives = [];
const began = performance.now();
let turn = 0;
setInterval(() => {
  for (const due = ((performance.now() - began) / renewMs) * count; turn < due; turn++) {
    const lease = leases[turn % count];
    if (!lease || lease.ended) continue;
    const number = ++lease.keepAlives;
    keepAlives[number] ??= frame({ keepAlive: number });
    lease.session.write(lease.id, keepAlives[number]);
  }
}, TICK_MS);

for (let first = 0; first < count; first += OPENS_AT_ONCE) {
  await Promise.all(Array.from({ length: Math.min(OPENS_AT_ONCE, count - first) }, (_, index) => open(first + index)));
}
await sleep(Math.min(renewMs, 1_000));
console.log("ready");
for await (const label of createInterface({ input: process.stdin })) console.log(label, JSON.stringify(tally));
process.exit();
