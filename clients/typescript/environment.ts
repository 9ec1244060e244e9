import { InvalidArgumentError } from "./errors.js";

/** A variable that turns something on. Being set is not enough, or `false` would. */
export function switchedOn(variable: string): boolean {
  const value = process.env[variable]?.trim() ?? "";
  if (/^(1|true|yes|on)$/i.test(value)) return true;
  if (/^(0|false|no|off|)$/i.test(value)) return false;
  throw new InvalidArgumentError(`${variable} must be true or false`);
}
