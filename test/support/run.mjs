import { existsSync, readFileSync } from "node:fs";
import { CLI, Process } from "./process.mjs";

/** Shell scripts for `tenure run`. Each ends by itself, even if a test fails. */
export const Script = {
  /** Runs until a line or the end of its input. */
  polite: 'echo "up $TENURE_FENCING_TOKEN $PPID $$"; read line; exit 0',
  /** Only KILL ends it, or its child. */
  stubborn: `trap "" TERM; sleep 40 & trap "echo TERM" TERM; echo "up $TENURE_FENCING_TOKEN $PPID $$ $!"; wait; wait; wait`,
};

/** Waits for a script's "up" line. */
export async function started(wrapper) {
  const [token, watchdog, ...pids] = (await wrapper.waitFor(/up ([\d ]+)\r?\n/))[1].split(" ");
  return { token: BigInt(token), watchdog: Number(watchdog), pids: pids.map(Number) };
}

/** A zombie is not running. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return !existsSync("/proc/self") || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "latin1"));
  } catch {
    return false;
  }
}

/** Joins the queue. `granted` tells which of `pids` still ran at the moment of the grant. */
export async function queueBehind(client, name, pids) {
  let onQueued;
  const queued = new Promise((resolve) => {
    onQueued = resolve;
  });
  const granted = client.withLock(name, { onQueued }, ({ token }) => ({ token, survivors: pids.filter(isRunning) }));
  await Promise.race([queued, granted]);
  return { granted };
}

/** The built `tenure` command on a pseudo-terminal, through util-linux's `script`. */
export function tenureOnTerminal(args) {
  const words = [process.execPath, CLI, ...args].map((word) => `'${word.replaceAll("'", "'\\''")}'`);
  const env = { ...process.env, SHELL: "/bin/sh" };
  return new Process("script", ["-qec", `exec ${words.join(" ")}`, "/dev/null"], { env });
}
