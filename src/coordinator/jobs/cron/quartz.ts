import {
  anyOf,
  beforeLastDay,
  both,
  type DayRule,
  EVERY_DAY,
  lastWeekday,
  nthWeekday,
  onDays,
  onWeekdays,
  workdayNearest,
} from "./days.js";
import {
  DAY,
  type Field,
  HOUR,
  MINUTE,
  MONTH,
  range,
  readList,
  readMixed,
  readValue,
  SECOND,
  type Term,
  Unreadable,
  unreadable,
  WEEKDAY,
  YEAR,
} from "./fields.js";
import type { Parts } from "./pattern.js";
import { MONTHS, WEEKDAYS } from "./words.js";

const FROM_ONE: Field = { ...WEEKDAY, min: 1 };
/** Quartz reads three letters and stops, so a full name works only at the end of a term. */
const FULL_NAME = new RegExp(`\\b(${[...MONTHS, ...WEEKDAYS].join("|")})(?=,|$)`, "gi");

/** As Quartz's `CronExpression` reads its six or seven fields. */
export function readQuartz(fields: string[]): Parts {
  const shortened = fields.map((field) => field.replace(FULL_NAME, (name) => name.slice(0, 3)));
  const [second = "", minute = "", hour = "", day = "", month = "", weekday = "", year = "*"] = shortened;
  if ((day === "?") === (weekday === "?"))
    throw new Unreadable("exactly one of the day of the month and the weekday must be ?");
  return {
    seconds: readList(SECOND, second, values),
    minutes: readList(MINUTE, minute, values),
    hours: readList(HOUR, hour, values),
    months: readList(MONTH, month, values),
    days: both(day === "?" ? EVERY_DAY : readDays(day), weekday === "?" ? EVERY_DAY : readWeekdays(weekday)),
    years: year === "*" ? undefined : readList(YEAR, year, values),
  };
}

function readDays(text: string): DayRule {
  return anyOf(readMixed(text, specialDay, (plain) => onDays(readList(DAY, plain, values))));
}

function specialDay(term: string): DayRule | undefined {
  if (/^\d+W$/.test(term)) return workdayNearest(onDays([readValue(DAY, term.slice(0, -1))]));
  const [last, offset = 0, workday] = /^L(?:-(\d+))?(W)?$/.exec(term) ?? [];
  if (!last) return undefined;
  if (Number(offset) > 30) throw unreadable(DAY, term, "goes back more than 30 days");
  return workday ? workdayNearest(beforeLastDay(Number(offset))) : beforeLastDay(Number(offset));
}

function readWeekdays(text: string): DayRule {
  // Alone, L is the last day of the week.
  if (text === "L") return onWeekdays([6]);
  const [, last] = /^(\w+)L$/.exec(text) ?? [];
  if (last) return lastWeekday(readValue(FROM_ONE, last) - 1);
  if (/L(,|$)|#.*#/.test(text)) throw unreadable(WEEKDAY, text, "has an L or a # in a list");
  const weekdays = (list: string) => readList(FROM_ONE, list, values).map((each) => each - 1);
  const [, before = "", marked, nth, after = ""] = /^(.*,)?(\w+)#(\d+)(,.*)?$/.exec(text) ?? [];
  if (!marked) return onWeekdays(weekdays(text));
  if (Number(nth) < 1 || Number(nth) > 5) throw unreadable(WEEKDAY, text, "needs 1 to 5 after its #");
  // Quartz takes a 0 here, as the day before Sunday. In a list, it applies the # to the earliest weekday alone.
  return nthWeekday(marked === "0" ? 6 : Math.min(...weekdays(before + marked + after)), Number(nth));
}

function values(field: Field, { text, from: start, to: end, step: given }: Term): number[] {
  const { min, max } = field;
  const named = /^[A-Z]/.test(start);
  // Quartz ignores a step after a name.
  const step = named ? undefined : given;
  if (!end && step !== undefined && step > max) throw unreadable(field, text, `has a step over ${max}`);
  if (start === "*" || (start === "" && !end && step !== undefined)) return range(min, max, step || 1);
  const from = readValue(field, start);
  // Where values start at 1, a range up to 0 wraps around to the last.
  const toLast = end ? end === "0" && min === 1 : step !== undefined;
  const to = toLast ? max : readValue(field, end ?? start);
  if (end && named !== /^[A-Z]/.test(end)) throw unreadable(field, text, "mixes a name and a number");
  if (step === 0) return [from];
  if (to < from && field === YEAR) throw unreadable(field, text, "runs backwards");
  const size = max - min + 1;
  return range(from, to < from ? to + size : to, step).map((value) => min + ((value - min) % size));
}
