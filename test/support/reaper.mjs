// Cleans up after a test process, however that ended: the end of stdin is its death.
// A line is JSON: `{ kill: pid }`, `{ spare: pid }` or `{ remove: directory }`. A negative pid is a process group.
import { rmSync } from "node:fs";
import { createInterface } from "node:readline";

const pids = new Set();
const directories = [];
for await (const line of createInterface({ input: process.stdin })) {
  const { kill, spare, remove } = JSON.parse(line);
  if (kill) pids.add(kill);
  if (spare) pids.delete(spare);
  if (remove) directories.push(remove);
}
for (const pid of pids) {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It has ended by itself.
  }
}
for (const directory of directories) rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
