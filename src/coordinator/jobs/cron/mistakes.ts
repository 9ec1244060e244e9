import { DAY, HOUR, MINUTE, MONTH, SECOND, WEEKDAY } from "./fields.js";
import { MACROS, type ReaderName } from "./readers.js";
import { list, quote } from "./words.js";

const NAMES = [...(WEEKDAY.names ?? []), ...(MONTH.names ?? [])].join("|");
const LIKE_A_FIELD = new RegExp(`^([\\d*?]|/\\d|L\\b|(${NAMES})[\\w,/#-]*$)`, "i");

/** The cause, if text that no reader takes is one of the things that people often paste. */
export function commonMistake(fields: string[]): string | undefined {
  const [text, first = ""] = [fields.join(" "), fields[0]?.toUpperCase()];
  if (first === "@REBOOT") return "a job has no boot to follow: trigger it when your program starts";
  if (/^(@EVERY$|RATE\()/.test(first))
    return 'a schedule names times of day, not an interval: write "*/5 * * * *" for every 5 minutes';
  if (first.startsWith("@") && !MACROS.has(first))
    return `the macros are ${list([...MACROS.keys()].map((macro) => macro.toLowerCase()))}`;
  const length = MACROS.has(first) ? 1 : fields.findIndex((field, index) => index >= 5 && !LIKE_A_FIELD.test(field));
  const [odd] = /[^\w\s*?,/#~+@-]/u.exec(fields.slice(0, length < 0 ? undefined : length).join(" ")) ?? [];
  if (odd) {
    const code = odd.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
    return `it has the character ${quote(odd)} (U+${code}), which belongs in no field`;
  }
  if (length > 0 && length < fields.length)
    return `${quote(fields.slice(length).join(" "))} follows its fields: leave out any command, user or comment`;
  if (/~|\bH\b/.test(text)) return "~ and H stand for a random value: choose one";
  return undefined;
}

/** Cron and Spring take a step of 90 minutes, and run it every 60. */
export function overlongStep(fields: string[], reader: ReaderName): string | undefined {
  const order = [SECOND, MINUTE, HOUR, DAY, MONTH, { ...WEEKDAY, min: 1 }];
  for (const [index, { name, min, max }] of order.slice(fields.length === 5 || reader === "aws" ? 1 : 0).entries()) {
    const text = fields[index] ?? "";
    if ([...text.matchAll(/\/(\d+)/g)].some(([, step]) => Number(step) > max - min + 1))
      return `the ${name} ${quote(text)} has a step longer than its field, so it matches only its first value`;
  }
  return undefined;
}
