import { readCroner } from "./croner.js";
import { Unreadable } from "./fields.js";
import { type Parts, Pattern } from "./pattern.js";
import { readQuartz } from "./quartz.js";
import { readSpring } from "./spring.js";
import { readVixie } from "./vixie.js";
import { list } from "./words.js";

interface Reader {
  title: string;
  /** How many fields it takes. */
  counts: number[];
  read(fields: string[]): Parts;
}

/** Jobs are stored with these keys. */
export const READERS = {
  cron: { title: "cron", counts: [5], read: readVixie },
  spring: { title: "Spring", counts: [6], read: readSpring },
  quartz: { title: "Quartz", counts: [6, 7], read: readQuartz },
  aws: { title: "AWS EventBridge", counts: [6], read: (fields) => readQuartz(["0", ...fields]) },
  croner: { title: "Node's croner", counts: [5, 6, 7], read: readCroner },
} satisfies Record<string, Reader>;

export type ReaderName = keyof typeof READERS;

export const DIALECTS: ReaderName[] = ["cron", "spring", "quartz"];

export const MACROS = new Map([
  ["@YEARLY", "0 0 1 1 *"],
  ["@ANNUALLY", "0 0 1 1 *"],
  ["@MONTHLY", "0 0 1 * *"],
  ["@WEEKLY", "0 0 * * 0"],
  ["@DAILY", "0 0 * * *"],
  ["@MIDNIGHT", "0 0 * * *"],
  ["@HOURLY", "0 * * * *"],
]);

/** `wrapped` says that they were inside AWS's `cron(...)`. */
export function splitFields(expression: string): { fields: string[]; wrapped: boolean } {
  const [, inner] = /^cron\((.*)\)$/is.exec(expression.trim()) ?? [];
  return { fields: (inner ?? expression).match(/\S+/g) ?? [], wrapped: inner !== undefined };
}

/** Returns the fields' meaning to that reader, or why it does not take them. */
export function read(name: ReaderName, given: string[]): Pattern | Unreadable {
  const fields = given.map((field) => field.toUpperCase());
  const macro = MACROS.get(fields.join(" "));
  if (macro) return read("cron", macro.split(" "));
  const reader: Reader = READERS[name];
  if (!reader.counts.includes(fields.length))
    return new Unreadable(`it needs ${list(reader.counts.map(String), "or")} fields, not ${fields.length}`);
  return attempt(() => reader.read(fields));
}

export function attempt(parse: () => Parts): Pattern | Unreadable {
  try {
    return new Pattern(parse());
  } catch (error) {
    if (error instanceof Unreadable) return error;
    throw error;
  }
}
