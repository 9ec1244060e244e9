import { Refusal } from "./refusal.js";

export const MAX_NAME_BYTES = 512;

export function checkName(name: string): Refusal | undefined {
  const bytes = Buffer.byteLength(name);
  if (bytes >= 1 && bytes <= MAX_NAME_BYTES) return undefined;
  const found = bytes === 0 ? "is empty" : `has ${bytes} bytes`;
  return new Refusal("INVALID_ARGUMENT", `a name has 1 to ${MAX_NAME_BYTES} bytes, and this one ${found}`);
}

/** A namespace becomes a hash tag in Redis, so its characters are few. */
export function checkNamespace(namespace: string): Refusal | undefined {
  if (/^[\w.-]{1,64}$/.test(namespace)) return undefined;
  return new Refusal("INVALID_ARGUMENT", 'a namespace has 1 to 64 ASCII letters, digits, ".", "_" or "-"');
}
