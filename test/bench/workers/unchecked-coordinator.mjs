// A coordinator without the three rules, to measure their cost: it polls nothing, believes every reply, and has the
// script skip its checks. It is not safe, and is not in the package.
import { createRequire } from "node:module";

const load = (path) => createRequire(import.meta.url)(`../../../dist/src/${path}.js`);
const { openAccess } = load("cli/serve/access");
const { systemClock } = load("coordinator/clock");
const { Coordinator } = load("coordinator/coordinator");
const { DEFAULT_LIMITS } = load("coordinator/limits");
const { GrpcServer } = load("grpc/server");
const { openConnection } = load("redis/connection");
const { decodeBatch, encodeBatch } = load("redis/codec/batch");
const { Script } = load("redis/script");
const { parseRedisUrl } = load("redis/url");
const { Metrics } = load("telemetry/metrics");
const { createLog } = load("telemetry/log");

const { url, ttlMs } = JSON.parse(process.argv[2]);
const { login, topology } = parseRedisUrl(url);
const redis = await openConnection(login, topology.address, 2_000);
const script = new Script();
const facts = { durable: true, lineage: "", termMs: Date.now(), lateMs: 0, sentinelEpoch: 0 };
const store = {
  apply: async (batch) => decodeBatch(script, await script.run(redis, batch.namespace, encodeBatch(batch, facts))),
  durable: true,
  peers: () => [],
};

const log = createLog("warn");
const { gate } = await openAccess(["127.0.0.1"], {}, log);
const coordinator = new Coordinator({
  store,
  clock: systemClock,
  log,
  metrics: new Metrics(),
  limits: DEFAULT_LIMITS,
  maxTtlMs: () => ttlMs,
});
console.log(`listening on 127.0.0.1:${await new GrpcServer(coordinator, log, gate).listen("127.0.0.1", 0)}`);
