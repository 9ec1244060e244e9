// `npm run demo`: the frozen-workers example, on servers of its own.
import { join } from "node:path";
import { startServer } from "tenure/testing";
import { Process, ROOT } from "./support/process.mjs";
import { RedisServer } from "./support/redis.mjs";

const [redis, server] = await Promise.all([RedisServer.start(), startServer()]);
const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("TENURE_"));
const env = { ...Object.fromEntries(inherited), REDIS_URL: redis.url, TENURE_ADDRESS: server.address };
const example = join(ROOT, "clients/typescript/examples/frozen-workers.mjs");
// As a group, so that a frozen worker cannot outlive an interrupted demo.
const { code } = await new Process(process.execPath, [example], { env, stdio: "inherit", detached: true }).exited;
await Promise.all([redis.stop(), server.stop()]);
process.exitCode = code ?? 1;
