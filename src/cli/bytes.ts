// Node decodes arguments and variables as UTF-8, and turns every other byte into U+FFFD. Linux still has the originals.
import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { CommandError, Exit } from "./exit.js";
import { printable } from "./printable.js";

export const CR_AT_END = "ends with a carriage return, as when a crontab or script has Windows (CRLF) line endings";

/** One character for each byte, as in Latin-1, so that it survives JSON. */
export type Bytes = string;

export const toBytes = (text: string): Bytes => Buffer.from(text).toString("latin1");
export const toBuffer = (bytes: Bytes): Buffer => Buffer.from(bytes, "latin1");
export const toText = (bytes: Bytes): string => toBuffer(bytes).toString();
export const isText = (bytes: Bytes): boolean => isUtf8(toBuffer(bytes));

/** The arguments after `tenure`. */
export function givenArguments(): Bytes[] {
  const decoded = process.argv.slice(2);
  if (!decoded.some((text) => text.includes("\ufffd"))) return decoded.map(toBytes);
  if (process.platform === "linux") return readList("cmdline").slice(-decoded.length);
  throw new CommandError("an argument is not UTF-8, and only on Linux can its bytes be read", Exit.usage);
}

/** As `NAME=value`. It includes what Node hides, such as NODE_CHANNEL_FD and names that are numbers. */
export function givenEnvironment(): Bytes[] {
  if (process.platform === "linux") return readList("environ").filter((entry) => entry.includes("="));
  return Object.entries(process.env).map(([name, value]) => {
    const entry = `${name}=${value}`;
    if (!entry.includes("\ufffd")) return toBytes(entry);
    throw new CommandError(`${printable(name)} is not UTF-8, and only on Linux can its bytes be read`, Exit.usage);
  });
}

/** Or two names that differ only in such bytes would be one. */
export function requireText(words: Bytes[]): void {
  const word = words.find((each) => !isText(each));
  if (word === undefined) return;
  // What is around the first such byte could be a password.
  const byte = /[\x80-\xff]/.exec(word)?.[0].charCodeAt(0).toString(16);
  const where = `argument ${givenArguments().indexOf(word) + 1}`;
  throw new CommandError(`names and flags must be UTF-8, and ${where} is not (it has the byte 0x${byte})`, Exit.usage);
}

function readList(file: string): Bytes[] {
  return readFileSync(`/proc/self/${file}`, "latin1").split("\0").slice(0, -1);
}
