import { FIRST_YEAR, LAST_YEAR } from "./pattern.js";
import { MONTHS, quote, WEEKDAYS } from "./words.js";

/** A reader does not take an expression. The message says why. */
export class Unreadable extends Error {}

export interface Field {
  name: string;
  min: number;
  max: number;
  /** The first is worth `min`. */
  names?: string[];
}

const short = (names: string[]) => names.map((name) => name.slice(0, 3).toUpperCase());

export const SECOND: Field = { name: "second", min: 0, max: 59 };
export const MINUTE: Field = { name: "minute", min: 0, max: 59 };
export const HOUR: Field = { name: "hour", min: 0, max: 23 };
export const DAY: Field = { name: "day of the month", min: 1, max: 31 };
export const MONTH: Field = { name: "month", min: 1, max: 12, names: short(MONTHS) };
export const WEEKDAY: Field = { name: "weekday", min: 0, max: 7, names: short(WEEKDAYS) };
export const YEAR: Field = { name: "year", min: FIRST_YEAR, max: LAST_YEAR };

/** One member of a field's list: `from`, `from-to`, and either with `/step`. */
export interface Term {
  text: string;
  from: string;
  to?: string;
  step?: number;
}

export function unreadable(field: Field, text: string, why: string): Unreadable {
  return new Unreadable(`the ${field.name} ${quote(text)} ${why}`);
}

/** The values of a list, sorted. */
export function readList(field: Field, text: string, read: (field: Field, term: Term) => number[]): number[] {
  const values = text.split(",").flatMap((each) => {
    const [, from, to, step] = /^(\*|\w*)(?:-(\w+))?(?:\/(\d{1,9}))?$/.exec(each) ?? [];
    if (from === undefined || (from === "*" && to)) throw unreadable(field, each, "is not a value, a range or a step");
    return read(field, { text: each, from, to, step: step === undefined ? undefined : Number(step) });
  });
  return sorted(values);
}

export function readValue(field: Field, text: string): number {
  const { min, max, names = [] } = field;
  const value = /^\d+$/.test(text) ? Number(text) : min + names.indexOf(text);
  if (value >= min && value <= max) return value;
  throw unreadable(field, text, `is not ${min} to ${max}${names.length ? ` or ${names[0]} to ${names.at(-1)}` : ""}`);
}

/** For the readers whose ranges cannot wrap around. */
export function ascending(field: Field, { text, step = 1 }: Term, from: number, to: number): number[] {
  if (from > to) throw unreadable(field, text, "runs backwards: write it as two ranges");
  if (step === 0) throw unreadable(field, text, "has a step of 0");
  return range(from, to, step);
}

export function range(from: number, to: number, step = 1): number[] {
  return Array.from({ length: Math.floor((to - from) / step) + 1 }, (_, index) => from + index * step);
}

export function sorted(values: number[]): number[] {
  return [...new Set(values)].sort((a, b) => a - b);
}

/** Reads the members of a list that `special` knows, such as `L`, one by one, and all the others together. */
export function readMixed<Rule>(
  text: string,
  special: (term: string) => Rule | undefined,
  plain: (list: string) => Rule,
): Rule[] {
  const terms = [...new Set(text.split(","))];
  const rules = terms.map(special);
  const others = terms.filter((_, index) => !rules[index]);
  return [...(others.length ? [plain(others.join())] : []), ...rules.filter((rule) => rule !== undefined)];
}
