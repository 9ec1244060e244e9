import { makeAuthority } from "./certificates.mjs";
import { Coordinator } from "./coordinator.mjs";
import { expectHandOff } from "./failover.mjs";
import { freePort } from "./process.mjs";
import { RedisServer } from "./redis.mjs";

/** Certificates for Redis servers and for their clients, with the settings and flags that use them. */
export async function makeRedisTls() {
  const authority = await makeAuthority("redis");
  const [server, client] = [await authority.issue(), await authority.issue()];
  const trust = ["--redis-ca", authority.certFile];
  const settings = {
    "tls-cert-file": server.certFile,
    "tls-key-file": server.keyFile,
    "tls-ca-cert-file": authority.certFile,
    "tls-replication": "yes",
  };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]);
  return {
    args,
    trust,
    identify: [...trust, "--redis-cert", client.certFile, "--redis-key", client.keyFile],
    /** Its `tlsAddress` demands a client certificate. The plain port is for the test's own commands. */
    async startRedis(more = [], password = undefined) {
      const tlsPort = await freePort();
      const redis = await RedisServer.start({ args: [...args, "--tls-port", `${tlsPort}`, ...more], password });
      return Object.assign(redis, { tlsPort, tlsAddress: `127.0.0.1:${tlsPort}` });
    },
  };
}

/** Runs two coordinators on `url` through a hand-off, and returns all that they printed. */
export async function expectServes(url, args = []) {
  const start = () => Coordinator.start({ redis: url, args: ["--log-level", "debug", ...args] });
  await using a = await start();
  await using b = await start();
  await expectHandOff([a, b]);
  return [a, b].map(({ process }) => process.stdout + process.stderr).join("");
}
