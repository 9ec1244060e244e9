import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { Process } from "../support/process.mjs";

export const TTL_MS = 10_000;

function startWorker(settings) {
  const input = JSON.stringify({ ttlMs: TTL_MS, ...settings });
  return new Process(process.execPath, [join(import.meta.dirname, "worker.mjs"), input]);
}

/** Runs a worker to its end, and returns its last line. */
export async function runWorker(settings, worker = startWorker(settings)) {
  const { code, stdout, stderr } = await worker.exited;
  if (code !== 0) throw new Error(`${settings.contender} failed at ${settings.work}:\n${stderr}`);
  return JSON.parse(stdout.trim().split("\n").at(-1));
}

/** From the SIGKILL of a holder until a waiter in another process has the lock. */
export async function takeover(settings) {
  const name = `takeover/${randomUUID()}`;
  const holder = startWorker({ ...settings, work: "hold", name });
  await holder.waitFor(/holding/);
  const waiter = startWorker({ ...settings, work: "wait", name });
  await waiter.waitFor(/waiting/);
  const killedAt = process.hrtime.bigint();
  holder.signal("SIGKILL");
  const { grantedAt } = await runWorker(settings, waiter);
  return { ms: Number(BigInt(grantedAt) - killedAt) / 1e6 };
}
