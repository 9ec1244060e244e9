import { RedisServer } from "./redis.mjs";

/** Runs once, before vitest starts its workers. */
export default async function setup(project) {
  // Tests trust only their own authorities, and reading a bundle triples the time that Node takes to start.
  delete process.env.NODE_EXTRA_CA_CERTS;
  const redis = await RedisServer.start({ args: ["--databases", "1024"] });
  project.provide("redisPort", redis.port);
  return () => redis.stop();
}
