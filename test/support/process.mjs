import { spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const ROOT = join(import.meta.dirname, "../..");
export const CLI = join(ROOT, "dist/src/cli/main.js");

let reaper;

/** Vitest ends its workers with a signal, so an "exit" handler would not run. */
function tellReaper(order) {
  if (!reaper) {
    const options = { detached: true, stdio: ["pipe", "ignore", "ignore"], env: {} };
    reaper = spawn(process.execPath, [join(import.meta.dirname, "reaper.mjs")], options);
    reaper.unref();
    reaper.stdin.unref();
  }
  reaper.stdin.write(`${JSON.stringify(order)}\n`);
}

/** A real process whose output can be awaited. It dies with this one, and so does its group if it is `detached`. */
export class Process {
  stdout = "";
  stderr = "";
  #closed = false;
  #listeners = new Set();

  constructor(command, args, options = {}) {
    this.child = spawn(command, args, options);
    const target = options.detached ? -this.pid : this.pid;
    tellReaper({ kill: target });
    for (const stream of ["stdout", "stderr"]) {
      this.child[stream]?.setEncoding("utf8").on("data", (text) => {
        this[stream] += text;
        this.#notify();
      });
    }
    this.child.on("error", (error) => {
      this.stderr += error.message;
    });
    /** Resolves once the process has ended and its output is complete. */
    this.exited = new Promise((resolve) => {
      this.child.on("close", (code, signal) => {
        tellReaper({ spare: target });
        this.#closed = true;
        this.#notify();
        resolve({ code, signal, stdout: this.stdout, stderr: this.stderr });
      });
    });
  }

  get pid() {
    return this.child.pid;
  }

  /** Resolves with the first match in stdout or stderr. Rejects if the process ends without one. */
  waitFor(pattern) {
    return new Promise((resolve, reject) => {
      const check = () => {
        const match = pattern.exec(this.stdout) ?? pattern.exec(this.stderr);
        if (!match && !this.#closed) return;
        this.#listeners.delete(check);
        if (match) resolve(match);
        else reject(new Error(`${this.child.spawnfile} ended without ${pattern}:\n${this.stdout}${this.stderr}`));
      };
      this.#listeners.add(check);
      check();
    });
  }

  signal(name) {
    this.child.kill(name);
  }

  /** Safe to call twice. */
  stop(signal = "SIGKILL") {
    this.signal(signal);
    return this.exited;
  }

  async [Symbol.asyncDispose]() {
    await this.stop();
  }

  #notify() {
    for (const listener of this.#listeners) listener();
  }
}

/** The built `tenure` command. */
export function tenure(args, options) {
  return new Process(process.execPath, [CLI, ...args], options);
}

let lastStart = Promise.resolve();

/**
 * Runs `start`, which resolves once its process is up, after all earlier ones. A crowd of new processes would starve
 * the leases of running tests, above all if they are detached: Linux shares the CPU by session first.
 */
export function startInTurn(start) {
  const started = lastStart.then(start);
  lastStart = started.catch(() => {});
  return started;
}

export function temporaryDirectory(parent = tmpdir()) {
  const directory = mkdtempSync(join(parent, "tenure-test-"));
  tellReaper({ remove: directory });
  return directory;
}

const NOBODY = 65_534;

/** Database servers refuse to run as root. Returns a new directory, and the options to spawn its server with. */
export function unprivileged() {
  const cwd = temporaryDirectory();
  if (process.getuid() !== 0) return { cwd };
  chownSync(cwd, NOBODY, NOBODY);
  return { cwd, uid: NOBODY, gid: NOBODY };
}

/**
 * A loopback port for a server that must come back on the same one. It lies below the range that the kernel gives to
 * outgoing connections and to port 0, so that neither takes it while the server is down.
 */
export async function freePort() {
  for (;;) {
    const port = 10_000 + Math.floor(Math.random() * 20_000);
    const server = createServer().listen(port, "127.0.0.1");
    try {
      await once(server, "listening");
    } catch (error) {
      if (error.code === "EADDRINUSE") continue;
      throw error;
    }
    await new Promise((resolve) => server.close(resolve));
    return port;
  }
}
