import { InvalidArgumentError, Option } from "commander";
import { DEFAULT_LIMITS, type Limits, limitName } from "../../coordinator/limits.js";

const LIMITS = Object.keys(DEFAULT_LIMITS) as (keyof Limits)[];
const HIGHEST = 2 ** 31 - 1;
const LOWEST: Partial<Limits> = {
  // A resume lists a full lease, which is three quarters of a frame, and the requests that were on their way.
  frameBytes: 512 * 1024,
  bufferedBytes: 64 * 1024,
  totalBufferedBytes: 64 * 1024,
};

export function limitOption(): Option {
  const defaults = LIMITS.map((limit) => `${limitName(limit)}=${DEFAULT_LIMITS[limit]}`);
  return new Option("--limit <name=value>", "change a limit; repeatable")
    .env("TENURE_LIMIT")
    .argParser(addLimits)
    .default(DEFAULT_LIMITS, defaults.join(", "));
}

function addLimits(text: string, previous: Limits): Limits {
  const limits = { ...previous };
  for (const entry of text.split(",").filter((each) => each.trim() !== "")) {
    const [name, ...rest] = entry.split("=").map((part) => part.trim());
    const limit = LIMITS.find((each) => limitName(each) === name);
    if (!limit) throw new InvalidArgumentError(`Write NAME=VALUE, with one of: ${LIMITS.map(limitName).join(", ")}.`);
    const lowest = LOWEST[limit] ?? 1;
    const digits = rest.join("=");
    if (!/^\d+$/.test(digits) || Number(digits) < lowest || Number(digits) > HIGHEST) {
      throw new InvalidArgumentError(`${name} takes a whole number from ${lowest} to ${HIGHEST}, in digits only.`);
    }
    limits[limit] = Number(digits);
  }
  return limits;
}
