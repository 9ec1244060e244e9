import { InvalidArgumentError } from "commander";
import ms, { type StringValue } from "ms";

/** Reads `500ms`, `10s`, `2m` or bare seconds, as milliseconds. */
export function parseTime(text: string): number {
  const value: number | undefined = text ? ms((/\d$/.test(text) ? `${text}s` : text) as StringValue) : undefined;
  if (value === undefined || value < 0) {
    throw new InvalidArgumentError("A time is written as 500ms, 10s, 2m, 1h or bare seconds.");
  }
  return Math.round(value);
}
