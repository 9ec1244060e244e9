import { join } from "node:path";
import { Coordinator } from "./coordinator.mjs";
import { temporaryDirectory } from "./process.mjs";
import { RawClient } from "./raw-client.mjs";

export const MIB = 1024 * 1024;
export const PROBED = { NODE_OPTIONS: `--expose-gc --require "${join(import.meta.dirname, "memory-probe.cjs")}"` };

/** The bytes that a process started with `PROBED` cannot free. */
export async function memoryOf(process) {
  const reading = (process.stdout.match(/^memory /gm)?.length ?? 0) + 1;
  process.signal("SIGUSR2");
  return Number((await process.waitFor(new RegExp(`^memory ${reading}: (\\d+) bytes`, "m")))[1]);
}

/** A probed coordinator. Without `redis` it runs a private one, which grants at once. */
export async function startLimited(limits = {}, { redis, maxTtl = "30s", env } = {}) {
  const args = Object.entries(limits).flatMap(([name, value]) => ["--limit", `${name}=${value}`]);
  if (!redis) args.push("--data-dir", temporaryDirectory());
  const coordinator = await Coordinator.start({ redis, maxTtl, args, env: { ...PROBED, ...env } });
  coordinator.client = (namespace) => new RawClient(coordinator.address, namespace);
  coordinator.memory = () => memoryOf(coordinator.process);
  return coordinator;
}

export function requests(count, prefix = "lock", firstId = 1) {
  return Array.from({ length: count }, (_, i) => ({ id: firstId + i, name: `${prefix}/${i}` }));
}

/** Resolves once the message has left, or the call has ended. */
export function sent(stream, message) {
  if (stream.status) return Promise.resolve();
  return new Promise((resolve) => {
    const done = () => resolve(stream.call.off("status", done));
    stream.call.on("status", done).write(message, done);
  });
}
