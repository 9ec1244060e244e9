// The usual Redis lock, SET NX PX with INCR for a token, in the shape of Tenure's client. It is correct while Redis
// remembers, and is here to show that the checker notices when Redis does not.
import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Cluster, Redis } from "ioredis";
import { now } from "../history/recorder.mjs";

const TAKE = "return redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) and redis.call('INCR', KEYS[2])";
const RENEW = "return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('PEXPIRE', KEYS[1], ARGV[2])";
const FREE = "return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('DEL', KEYS[1])";

export function connect({ redisUrl, namespace, ttlMs }) {
  const redis = open(redisUrl).on("error", () => {});
  const acquire = async (name) => {
    const [key, owner] = [`{${namespace}}:${name}`, randomUUID()];
    for (;;) {
      const sent = now();
      const token = await redis.eval(TAKE, 2, key, `${key}:token`, owner, ttlMs).catch(() => null);
      if (token) return hold({ redis, key, owner, ttlMs, token, sent });
      await sleep(200);
    }
  };
  return Object.assign(new EventEmitter(), { acquire, terms: { ttlMs, graceMs: ttlMs } });
}

function hold({ redis, key, owner, ttlMs, token, sent }) {
  const loss = new AbortController();
  let deadline = sent + ttlMs - 100;
  const isHeld = () => {
    if (now() >= deadline) loss.abort(new Error("it expired"));
    return !loss.signal.aborted;
  };
  const renewal = setInterval(async () => {
    const asked = now();
    const renewed = isHeld() && (await redis.eval(RENEW, 1, key, owner, ttlMs).catch(() => false));
    if (renewed && isHeld()) deadline = asked + ttlMs - 100;
    if (renewed === null && !released) loss.abort(new Error("its key is gone"));
  }, ttlMs / 3);
  let released = false;
  return {
    token,
    signal: loss.signal,
    get held() {
      return !released && isHeld();
    },
    async release() {
      released = true;
      clearInterval(renewal);
      await redis.eval(FREE, 1, key, owner).catch(() => {});
    },
  };
}

function open(url) {
  const [, kind, hosts, name] = /^redis\+?(\w*):\/\/([^/]+)\/?(.*)$/.exec(url);
  const nodes = hosts.split(",").map((address) => ({ host: address.split(":")[0], port: +address.split(":")[1] }));
  if (kind === "cluster") return new Cluster(nodes, { slotsRefreshInterval: 500 });
  return new Redis(kind === "sentinel" ? { sentinels: nodes, name, failoverDetector: true } : nodes[0]);
}
