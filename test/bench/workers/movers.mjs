// Holders on bare connections, one each, that all resume on a second coordinator when the first dies. They cost so little
// that the time is the coordinator's. It prints the result as JSON, and ends.
import { randomBytes } from "node:crypto";
import { BareConnection } from "./bare-connection.mjs";
import { frame, LeaseResponse, leaseHeaders } from "./lease-wire.mjs";

const { addresses, namespace, count } = JSON.parse(process.argv[2]);
const OPENS_AT_ONCE = 250;

/** `token` resolves with undefined if the lock is not granted. */
function open(address, stream, { name, secret, token }) {
  const connection = new BareConnection(address, leaseHeaders(namespace));
  let answer;
  let end;
  const call = {
    token: new Promise((resolve) => (answer = resolve)),
    ended: new Promise((resolve) => (end = resolve)),
  };
  const id = connection.open({
    data(chunk) {
      const { opened, granted } = LeaseResponse.decode(chunk.subarray(5, 5 + chunk.readUInt32BE(1)));
      if (opened) connection.write(id, frame({ keepAlive: 1 }));
      answer(granted[0]?.token);
    },
    end() {
      answer();
      end();
    },
  });
  connection.write(id, frame({ open: { secret, stream, requests: [{ id: 1, name, noWait: false, token }] } }));
  return call;
}

async function hold(name) {
  const holder = { name, secret: randomBytes(16) };
  const { token, ended } = open(addresses[0], 1, holder);
  return { ...holder, token: await token, ended };
}

const holders = [];
while (holders.length < count) {
  const names = Array.from({ length: Math.min(OPENS_AT_ONCE, count - holders.length) }, (_, at) => holders.length + at);
  holders.push(...(await Promise.all(names.map((name) => hold(`held/${name}`)))));
}
console.log("ready");

let brokeAt;
const kept = await Promise.all(
  holders.map(async (holder) => {
    await holder.ended;
    brokeAt ??= performance.now();
    return holder.token !== undefined && (await open(addresses[1], 2, holder).token) === holder.token;
  }),
);
console.log(JSON.stringify({ lastMs: performance.now() - brokeAt, failed: kept.filter((same) => !same).length }));
process.exit();
