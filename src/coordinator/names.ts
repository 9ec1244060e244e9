import { Refusal } from "./refusal.js";

export const MAX_NAME_BYTES = 512;
/** A job's name follows it. Each of its workers holds that lock, shared. */
export const WORKER_LOCK_PREFIX = "tenure:job:";

export function checkName(name: string, mostBytes = MAX_NAME_BYTES): Refusal | undefined {
  const bytes = Buffer.byteLength(name);
  if (bytes >= 1 && bytes <= mostBytes) return undefined;
  const found = bytes === 0 ? "is empty" : `has ${bytes} bytes`;
  return new Refusal("INVALID_ARGUMENT", `a name has 1 to ${mostBytes} bytes, and this one ${found}`);
}

/** Throws a `Refusal`. */
export function requireName(name: string, mostBytes = MAX_NAME_BYTES): void {
  const refusal = checkName(name, mostBytes);
  if (refusal) throw refusal;
}

/** The name of a sequence or a job, which must leave room for the prefix of its lock. Throws a `Refusal`. */
export function requireShortName(name: string): void {
  requireName(name, MAX_NAME_BYTES - 32);
}

/** Throws a `Refusal`. Returns the cursor for Redis. */
export function toCursor(pageToken: string): string {
  if (/^\d{0,19}$/.test(pageToken)) return pageToken || "0";
  throw new Refusal("INVALID_ARGUMENT", "the page token is not one that was given out");
}

export function toPageToken(cursor = "0"): string {
  return cursor === "0" ? "" : cursor;
}

/** A namespace becomes a hash tag in Redis, so its characters are few. */
export function checkNamespace(namespace: string): Refusal | undefined {
  if (/^[\w.-]{1,64}$/.test(namespace)) return undefined;
  return new Refusal("INVALID_ARGUMENT", 'a namespace has 1 to 64 ASCII letters, digits, ".", "_" or "-"');
}
