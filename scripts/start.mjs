import { become, bootstrap } from "./bootstrap.mjs";

const args = process.argv.slice(2);
const needsNoRedis = "TENURE_REDIS" in process.env || args.some((arg) => /^(--redis(=|$)|--help$|-h$)/.test(arg));
bootstrap(needsNoRedis ? [] : ["redis-server"]);
await become("dist/src/cli/main.js", ["serve", ...args]);
