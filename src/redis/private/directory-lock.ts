import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { connect, createServer, type Server } from "node:net";

const OWNER = "owner";
const ANSWER_MS = 2_000;
const MAX_ATTEMPTS = 10;

/**
 * Makes this process the only user of the working directory, for as long as any process has the returned socket open.
 *
 * Node has no flock, and a process id means nothing after a reboot or in another container. So the owner listens on a
 * socket inside `owner/`. A directory can be renamed only over an empty one, so of several contenders one wins. Socket
 * names are never reused, so removing a dead owner's cannot remove its successor's.
 */
export async function lockWorkingDirectory(): Promise<Server> {
  const name = randomBytes(8).toString("hex");
  const candidate = `claim-${name}`;
  const server = createServer((socket) => socket.on("error", () => {}).end(`${process.pid}`));
  mkdirSync(candidate);
  try {
    await once(server.listen(`${candidate}/${name}`), "listening");
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      if (becomeOwner(candidate)) return server;
      for (const entry of readdirSync(OWNER)) await removeIfDead(`${OWNER}/${entry}`);
    }
    throw new Error("other processes keep taking it");
  } catch (error) {
    server.close();
    rmSync(candidate, { recursive: true, force: true });
    throw error;
  }
}

function becomeOwner(candidate: string): boolean {
  try {
    renameSync(candidate, OWNER);
    return true;
  } catch (error) {
    if (["ENOTEMPTY", "EEXIST"].includes((error as NodeJS.ErrnoException).code ?? "")) return false;
    throw error;
  }
}

/** Throws if the owner lives. One that dies while it is being asked is left for the next attempt. */
function removeIfDead(path: string): Promise<void> {
  return new Promise((resolve, reject) => {
    const socket = connect(path).setTimeout(ANSWER_MS);
    const refuse = (owner: string) => {
      reject(new Error(`it is in use by another \`tenure serve\` (${owner})`));
      socket.destroy();
    };
    socket.on("data", (pid) => refuse(`process ${pid}`));
    socket.on("timeout", () => refuse("which does not answer"));
    socket.on("error", (error: NodeJS.ErrnoException) => {
      // ENOTSOCK: a copy or a backup of the directory may hold a plain file there.
      if (error.code === "ECONNREFUSED" || error.code === "ENOTSOCK") rmSync(path, { force: true });
      else if (error.code !== "ENOENT" && error.code !== "ECONNRESET") reject(error);
    });
    socket.on("close", () => resolve());
  });
}
