// JSON that changes nothing: a value is read back as it was written, or it is refused.

import { randomUUID } from "node:crypto";
import { inspect } from "node:util";
import { InvalidArgumentError } from "../errors.js";

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
/** Any number with neither of these is exact as a double. */
const MAY_BE_INEXACT = /[\d.]{16}|[eE][+-]?\d{3}/;

export function stringify(item: unknown): string {
  checkValue(item, [], []);
  const text = JSON.stringify(item);
  // With all its digits, a large double would be read as an exact integer.
  return mapNumbers(text, (number) => (isLargeInteger(number) ? Number(number).toExponential() : number));
}

/** An integer beyond 2^53 becomes a bigint. */
export function parse(text: string): unknown {
  let mark: string | undefined;
  const marked = mapNumbers(text, (number) => {
    if (isLargeInteger(number)) {
      mark ??= randomUUID();
      return `"${mark}${number}"`;
    }
    if (fitsDouble(number)) return number;
    throw new InvalidArgumentError(`the item's number ${number} would be rounded in JavaScript: send it as a string`);
  });
  if (mark === undefined) return JSON.parse(text);
  const prefix = mark;
  const isMarked = (value: unknown): value is string => typeof value === "string" && value.startsWith(prefix);
  return JSON.parse(marked, (_key, value) => (isMarked(value) ? BigInt(value.slice(prefix.length)) : value));
}

function mapNumbers(text: string, map: (number: string) => string): string {
  if (!MAY_BE_INEXACT.test(text)) return text;
  return text.replace(STRING_OR_NUMBER, (token) => (token.startsWith('"') ? token : map(token)));
}

function isLargeInteger(number: string): boolean {
  return /^-?\d+$/.test(number) && !Number.isSafeInteger(Number(number));
}

/** Whether the nearest double agrees with every digit that was written. */
function fitsDouble(number: string): boolean {
  const digitsOf = (text: string) => text.replace(/[eE].*|\D/g, "").replace(/^0+|0+$/g, "");
  const [digits, value] = [digitsOf(number), Number(number)];
  if (digits === "" || digits === digitsOf(String(value))) return true;
  return digits.length <= 100 && digits === digitsOf(value.toPrecision(digits.length));
}

function checkValue(value: unknown, path: (string | number)[], parents: unknown[]): void {
  if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) return;
  if (parents.includes(value)) throw refusal(path, "contains itself");
  if (!Array.isArray(value) && !isPlainObject(value)) {
    const found = inspect(value, { depth: -1, breakLength: Number.POSITIVE_INFINITY }).slice(0, 80);
    throw refusal(path, `is ${found}, which JSON would change or drop: make it a string, an array or a plain object`);
  }
  parents.push(value);
  for (const [key, member] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    // A property that is left out reads as undefined anyway.
    if (member === undefined && typeof key === "string") continue;
    path.push(key);
    checkValue(member, path, parents);
    path.pop();
  }
  parents.pop();
}

/** Of any realm, since Jest has its own. */
function isPlainObject(value: unknown): value is object {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

function refusal(path: (string | number)[], fault: string): InvalidArgumentError {
  const place = path.map((key) => (/^[a-z_]\w*$/i.test(`${key}`) ? `.${key}` : `[${JSON.stringify(key)}]`)).join("");
  return new InvalidArgumentError(`an item must be a JSON value, and item${place} ${fault}`);
}
