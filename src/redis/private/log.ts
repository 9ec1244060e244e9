// Redis's append-only log, in the working directory.

import {
  closeSync,
  fsyncSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";

const DIRECTORY = "appendonlydir";
const MANIFEST = `${DIRECTORY}/appendonly.aof.manifest`;
const MULTI = "*1\r\n$5\r\nMULTI\r\n";
const EXEC = "*1\r\n$4\r\nEXEC\r\n";
const LONGEST_HEADER = 24;

/** How far the log reaches. Each compaction starts a file with the next number. */
export interface Position {
  file: number;
  bytes: number;
  inode?: number;
}

export interface Inspection {
  /** Before any repair. Both numbers are 0 if there is no log. */
  position: Position;
  /** Whether it ends in the middle of a write. */
  torn: boolean;
  /** Whether writes follow a torn one, so that Redis may have applied half of a script. */
  spliced: boolean;
  /** Removes the torn writes. Redis alone would remove only the last command, and leave its transaction open. */
  repair(): void;
}

export function reaches(position: Position, goal: Position): boolean {
  return position.file === goal.file ? position.bytes >= goal.bytes : position.file > goal.file;
}

/** Throws if there is no log. */
export function currentPosition(): Position {
  const { path, file } = lastFile();
  const { size, ino } = statSync(path);
  return { file, bytes: size, inode: ino };
}

/** Throws if the log is damaged anywhere but at its end. */
export function inspectLog(): Inspection {
  const { path, file } = files().length > 0 ? lastFile() : { path: "", file: 0 };
  const stored = file > 0 ? readFileSync(path) : Buffer.alloc(0);
  // After a power cut, a file can be longer than what was written to it.
  const data = stored.subarray(0, stored.findLastIndex((byte) => byte !== 0) + 1);
  const ranges = wholeRanges(data, path);
  const end = ranges.at(-1)?.[1] ?? 0;
  const repair = () => {
    if (ranges.length > 1) replaceFile(path, Buffer.concat(ranges.map((range) => data.subarray(...range))));
    else if (end < stored.length) truncateSync(path, end);
  };
  return { position: { file, bytes: data.length }, torn: end < stored.length, spliced: ranges.length > 1, repair };
}

/** It changes if a file is edited, or replaced by a copy. */
export function fingerprint(): string {
  return files()
    .map((path) => statSync(path, { bigint: true }))
    .map(({ ino, size, ctimeNs }) => `${ino}:${size}:${ctimeNs}`)
    .join();
}

/** Redis appends for a while after it has written the manifest. A copy makes both at once, or sets their times back. */
export function grewInPlace(): boolean {
  const { mtimeMs, ctimeMs } = statSync(lastFile().path);
  return mtimeMs === ctimeMs && mtimeMs > statSync(MANIFEST).ctimeMs + 100;
}

/** After a crash the file is wholly the old one or wholly the new. */
export function replaceFile(path: string, data: string | Buffer): void {
  writeFileSync("next", data, { flush: true });
  renameSync("next", path);
  const directory = openSync(dirname(path), "r");
  fsyncSync(directory);
  closeSync(directory);
}

function files(): string[] {
  const names = statSync(DIRECTORY, { throwIfNoEntry: false }) ? readdirSync(DIRECTORY) : [];
  // A crash during the first start can leave these and no manifest.
  const listed = names.includes("appendonly.aof.manifest") || names.some((name) => isUsed(`${DIRECTORY}/${name}`));
  return listed ? names.sort().map((name) => `${DIRECTORY}/${name}`) : [];
}

function isUsed(path: string): boolean {
  return path.endsWith(".incr.aof") && statSync(path).size > 0;
}

function lastFile(): { path: string; file: number } {
  const manifest = readFileSync(MANIFEST, "latin1");
  const [, name, file] = [...manifest.matchAll(/^file (\S+) seq (\d+) type i\b/gm)].at(-1) ?? [];
  return name ? { path: `${DIRECTORY}/${name}`, file: Number(file) } : { path: MANIFEST, file: 0 };
}

/** The stretches that hold only whole commands and whole transactions. */
function wholeRanges(data: Buffer, path: string): [from: number, to: number][] {
  const ranges: [number, number][] = [[0, 0]];
  let open = false;
  for (let at = 0; at < data.length; ) {
    const end = endOfCommand(data, at);
    // A damaged length can point past the end too, but then whole transactions follow.
    if (Number.isNaN(end) || (end > data.length && data.includes(EXEC, at, "latin1"))) {
      const fix = `restore a backup, or give up all later writes with \`redis-check-aof --fix ${MANIFEST}\``;
      throw new Error(`the log private-redis/${path} is damaged at byte ${at}: ${fix}`);
    }
    if (end > data.length) break;
    const command = end - at <= MULTI.length ? data.toString("latin1", at, end) : "";
    if (command === MULTI && open) ranges.push([at, at]);
    open = command === MULTI || (open && command !== EXEC);
    if (!open) (ranges.at(-1) as [number, number])[1] = end;
    at = end;
  }
  return ranges;
}

/** Past the end of `data` if the command is cut short, and NaN if it is no command. */
function endOfCommand(data: Buffer, from: number): number {
  let at = from;
  const header = (marker: string): number => {
    const text = data.toString("latin1", at, at + LONGEST_HEADER);
    const [line = "", found, digits, end] = /^(.)(\d*)(\r\n|\r?$)/.exec(text) ?? [];
    if (text !== "" && found !== marker) at = Number.NaN;
    else at = end === "\r\n" ? at + line.length : Number.POSITIVE_INFINITY;
    return Number(digits ?? 0);
  };
  for (let count = header("*"); count > 0 && at <= data.length; count--) {
    const length = header("$");
    at += length + 2;
  }
  return at;
}
