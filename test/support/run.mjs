import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI, Process, temporaryDirectory } from "./process.mjs";

let bin;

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

/** How a shell script calls the built `tenure`. */
export const TENURE = `'${process.execPath}' '${CLI}'`;

/** A shell script with `tenure` on its PATH. SHLVL keeps bash from taking its input for that of a remote login. */
export function script(text, { shell = "sh", env, ...options }) {
  if (!bin) {
    bin = temporaryDirectory();
    writeFileSync(join(bin, "tenure"), `#!/bin/sh\nexec ${TENURE} "$@"\n`, { mode: 0o755 });
  }
  return new Process(shell, ["-c", text], {
    ...options,
    env: { SHLVL: "1", PATH: `${bin}:${process.env.PATH}`, ...env },
  });
}
