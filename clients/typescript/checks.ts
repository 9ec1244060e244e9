// Checks of what callers pass, for those who have no type checker.

import { InvalidArgumentError } from "./errors.js";

const HIGHEST = 2 ** 31 - 1;
export const YEAR_MS = 366 * 24 * 3_600_000;

/** Or `acquire(name, { timeout: 5000 })` would wait for ever. */
export function checkKeys(options: object, known: readonly string[]): void {
  checkObject(options);
  if (options instanceof AbortSignal) throw new InvalidArgumentError("pass a signal as { signal }");
  for (const key in options) {
    if (known.includes(key)) continue;
    throw new InvalidArgumentError(`unknown option ${JSON.stringify(key)}; the options are ${known.join(", ")}`);
  }
}

/** Or `connect("host:port")` would go to the default address, and `acquire(name, 5000)` would wait for ever. */
function checkObject(options: object): void {
  if (typeof options === "object" && options !== null) return;
  throw new InvalidArgumentError(`options must be an object, not ${options === null ? "null" : `a ${typeof options}`}`);
}

export function checkType(option: string, value: unknown, type: "string" | "boolean" | "function"): void {
  if (value === undefined || typeof value === type) return;
  throw new InvalidArgumentError(`${option} must be a ${type}, not ${typeof value}`);
}

export function checkSignal(signal: AbortSignal | undefined): void {
  if (signal && typeof signal.throwIfAborted !== "function")
    throw new InvalidArgumentError("signal must be an AbortSignal");
}

/** By default the most is the longest that a timer can run. */
export function checkMs(option: string, ms: number | undefined, most = HIGHEST): void {
  if (ms === undefined || (typeof ms === "number" && ms >= 0 && ms <= most)) return;
  throw new InvalidArgumentError(`${option} must be a number from 0 to ${most}, not ${String(ms)}`);
}

export function checkCount(option: string, count: number | undefined, most = HIGHEST): void {
  if (count === undefined || (Number.isInteger(count) && count >= 1 && count <= most)) return;
  throw new InvalidArgumentError(`${option} must be a whole number from 1 to ${most}, not ${String(count)}`);
}

/** The coordinator checks too, but a huge text must not reach it and end the stream that other locks share. */
export function checkText(what: string, text: string, leastBytes: number, mostBytes: number): void {
  if (typeof text !== "string") throw new InvalidArgumentError(`${what} must be a string, not ${typeof text}`);
  // On the wire, different unpaired surrogates would become one.
  if (!text.isWellFormed()) throw new InvalidArgumentError(`${what} must be Unicode text, with no unpaired surrogate`);
  const bytes = Buffer.byteLength(text);
  if (bytes >= leastBytes && bytes <= mostBytes) return;
  const found = bytes === 0 ? "is empty" : `has ${bytes} bytes`;
  throw new InvalidArgumentError(`${what} has ${leastBytes} to ${mostBytes} bytes, and this one ${found}`);
}

export function checkName(name: string): void {
  checkText("a name", name, 1, 512);
}

/** A token also comes as text, from a variable or a database. */
export function toToken(token: bigint | number | string): bigint {
  const exact = typeof token === "number" ? Number.isSafeInteger(token) : ["bigint", "string"].includes(typeof token);
  if (exact && /^-?\d+$/.test(`${token}`) && BigInt.asIntN(64, BigInt(token)) === BigInt(token)) return BigInt(token);
  throw new InvalidArgumentError(
    `a token must be an integer of up to 64 bits, not the ${typeof token} ${String(token)}`,
  );
}

/** Of a sequence or a job. */
export function checkShortName(name: string): void {
  checkText("a name", name, 1, 480);
}
