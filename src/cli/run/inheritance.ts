// What the wrapper was started with, and Node would keep from the command.
import type { StdioOptions } from "node:child_process";
import { constants } from "node:fs";
import { openFiles, readProcFile } from "./processes.js";

/** Those above 2. This must load before anything opens a file or uses `process.stderr`, which opens some. */
export const INHERITED_DESCRIPTORS = inheritedDescriptors();

function inheritedDescriptors(): number[] {
  const files = [...openFiles(process.pid)];
  const parents = new Set(openFiles(process.ppid).values());
  const isNodes = (file: string) => {
    if (file.startsWith("anon_inode:")) return true;
    if (!file.startsWith("pipe:") || parents.has(file)) return false;
    // Node has both ends of its own pipes. So it has of make's jobserver, but the parent shares that one.
    return new Set(files.filter(([, other]) => other === file).map(([fd]) => accessMode(fd))).size > 1;
  };
  return files.filter(([fd, file]) => fd > 2 && !isNodes(file)).map(([fd]) => fd);
}

/** Passes each descriptor on under its own number. A channel takes the first free one. */
export function stdioWith(descriptors: number[], channel?: "ipc"): StdioOptions {
  const stdio = Array.from({ length: Math.max(2, ...descriptors) + 2 }, (_, fd): number | "ignore" | "ipc" =>
    fd <= 2 || descriptors.includes(fd) ? fd : "ignore",
  );
  if (channel) stdio[stdio.indexOf("ignore")] = channel;
  return stdio;
}

/** Node forgets at its start that HUP was ignored, so this goes by the traces of `nohup`. */
export function isUnderNohup(): boolean {
  const parentIgnores = /^SigIgn:.*[13579bdf]$/m.test(readProcFile(process.ppid, "status"));
  // Bash and zsh name the program that they start. GNU's nohup replaces a terminal with input that cannot be read.
  return parentIgnores || /(^|\/)nohup$/.test(process.env._ ?? "") || accessMode(0) === constants.O_WRONLY;
}

function accessMode(fd: number): number {
  const flags = /^flags:\s*(\d+)/m.exec(readProcFile(process.pid, `fdinfo/${fd}`))?.[1] ?? "0";
  return Number.parseInt(flags, 8) & (constants.O_WRONLY | constants.O_RDWR);
}
