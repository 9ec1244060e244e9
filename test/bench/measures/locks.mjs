// Tenure beside the other lock services and libraries.
import { randomUUID } from "node:crypto";
import { interleave, summarize, verdict } from "../report.mjs";
import { resultOf, startWorker, TTL_MS } from "../rig.mjs";

const LIBRARIES = ["redlock", "redis-semaphore"];
const TUNED = LIBRARIES.map((library) => `${library}, tuned`);
const ALL = ["Tenure", ...LIBRARIES, ...TUNED, "etcd", "ZooKeeper"];
const SERVICES = ["Tenure", "the floor", "etcd", "ZooKeeper"];

async function compare(rig, rounds, title, work, contenders = ALL) {
  const servers = await rig.peers();
  const measure = (contender) => resultOf(startWorker("locks", { ...servers, ...work, contender }));
  const result = summarize(title, await interleave(contenders, rounds, measure));
  const over = (peers, figure = "perSecond") =>
    result.Tenure[figure] / Math.max(...peers.map((peer) => result[peer][figure]));
  return { result, over };
}

export async function throughput(rig, rounds) {
  const work = { work: "cycles", names: 256, warmUpMs: 2_000, durationMs: 2_000 };
  const { over } = await compare(rig, rounds, "256 names in flight", work);
  verdict("times the best library at its defaults", over(LIBRARIES), { atLeast: 1.5 });
  verdict("times the best library, pipelined", over(TUNED), { atLeast: 2 });
  verdict("times ZooKeeper", over(["ZooKeeper"]), { atLeast: 8 });
  verdict("times etcd", over(["etcd"]), { atLeast: 15 });
}

export async function serial(rig, rounds) {
  const work = { work: "cycles", names: 1, newNames: true, warmUpMs: 6_000, durationMs: 1_500 };
  const { over } = await compare(rig, rounds, "One cycle at a time", work, [...SERVICES, ...LIBRARIES]);
  verdict("times the floor", over(["the floor"]), { atLeast: 0.8 });
  verdict("times ZooKeeper", over(["ZooKeeper"]), { atLeast: 1 });
  verdict("times etcd", over(["etcd"]), { atLeast: 1 });
}

export async function clients(rig, rounds) {
  const work = { work: "cycles", names: 64, clients: 64, warmUpMs: 2_000, durationMs: 2_000 };
  const { over } = await compare(rig, rounds, "64 clients, one request each", work, SERVICES);
  verdict("times ZooKeeper", over(["ZooKeeper"]), { atLeast: 2 });
  verdict("times etcd", over(["etcd"]), { atLeast: 2 });
}

export async function contention(rig, rounds) {
  const work = { work: "contention", clients: 32, holdMs: 1, warmUpMs: 1_500, durationMs: 3_000 };
  const { result, over } = await compare(rig, rounds, "32 clients on one lock, 1 ms hold", work);
  verdict("hand-offs over ZooKeeper's", over(["ZooKeeper"]), { atLeast: 1 });
  verdict("p99 wait over ZooKeeper's", over(["ZooKeeper"], "p99WaitMs"), { atMost: 1 });
  verdict("fairness", result.Tenure.fairness, { atLeast: 0.99 });
  verdict(
    "p99 wait over the libraries' at their defaults",
    Math.max(...LIBRARIES.map((peer) => over([peer], "p99WaitMs"))),
    { atMost: 0.1 },
  );
}

/** From the SIGKILL of a holder until a waiter in another process has the lock. */
export async function takeover(rig) {
  const cases = Object.fromEntries(
    ["Tenure", ...LIBRARIES, "etcd", "ZooKeeper"].map((contender) => [contender, { contender }]),
  );
  cases["Tenure, grace 0"] = { contender: "Tenure", graceMs: 0 };
  const servers = await rig.peers();
  const samples = await interleave(Object.keys(cases), 1, async (each) => {
    const settings = { ...servers, ...cases[each], name: `takeover/${randomUUID()}` };
    const holder = startWorker("locks", { ...settings, work: "hold" });
    await holder.waitFor(/holding/);
    const waiter = startWorker("locks", { ...settings, work: "wait" });
    await waiter.waitFor(/waiting/);
    const killedAt = process.hrtime.bigint();
    holder.signal("SIGKILL");
    return { ms: Number(BigInt((await resultOf(waiter)).grantedAt) - killedAt) / 1e6 };
  });
  const result = summarize(`Takeover after SIGKILL, ${TTL_MS} ms TTL`, samples);
  verdict("ms past the default grace", result.Tenure.ms - Math.floor(TTL_MS / 3), { atMost: 300 });
  verdict("ms with a grace of 0", result["Tenure, grace 0"].ms, { atMost: 100 });
}

export async function steady(rig, rounds) {
  const own = await rig.coordinator({ privately: true });
  const addresses = { Tenure: (await rig.tenure()).address, "Tenure, private Redis": own.address };
  const work = { contender: "Tenure", work: "steady", perSecond: 2_000, warmUpMs: 2_000, durationMs: 4_000 };
  const measure = (store) => resultOf(startWorker("locks", { ...work, address: addresses[store] }));
  summarize("A steady 2,000 locks a second", await interleave(Object.keys(addresses), rounds, measure));
}
