import {
  anyOf,
  beforeLastDay,
  both,
  type DayRule,
  lastWeekday,
  nthWeekday,
  onDays,
  onWeekdays,
  workdayNearest,
} from "./days.js";
import {
  ascending,
  DAY,
  type Field,
  HOUR,
  MINUTE,
  MONTH,
  readList,
  readMixed,
  readValue,
  SECOND,
  sorted,
  type Term,
  unreadable,
  WEEKDAY,
} from "./fields.js";
import type { Parts } from "./pattern.js";

/** As Spring's `CronExpression` reads its six fields. */
export function readSpring([second = "", minute = "", hour = "", day = "", month = "", weekday = ""]: string[]): Parts {
  return {
    seconds: readList(SECOND, second, values),
    minutes: readList(MINUTE, minute, values),
    hours: readList(HOUR, hour, values),
    months: readList(MONTH, month, values),
    days: both(anyOf(readMixed(day, specialDay, plainDays)), anyOf(readMixed(weekday, specialWeekday, plainWeekdays))),
  };
}

const starred = (text: string) => (text === "?" ? "*" : text);
const plainDays = (text: string) => onDays(readList(DAY, starred(text), values));
const plainWeekdays = (text: string) =>
  onWeekdays(sorted(readList(WEEKDAY, starred(text), values).map((each) => each % 7)));

function specialDay(term: string): DayRule | undefined {
  if (term === "LW") return workdayNearest(beforeLastDay(0));
  if (/^L(-0*[1-9]\d?)?$/.test(term)) return beforeLastDay(Number(term.slice(2)));
  if (!/^\d+W$/.test(term)) return undefined;
  return workdayNearest(onDays([readValue(DAY, term.slice(0, -1))]), "skipped");
}

function specialWeekday(term: string): DayRule | undefined {
  const [, name, nth] = /^(\w+)(?:L|#(\d+))$/.exec(term) ?? [];
  if (!name) return undefined;
  const weekday = readValue(WEEKDAY, name) % 7;
  if (nth === undefined) return lastWeekday(weekday);
  if (Number(nth) < 1 || Number(nth) > 5) throw unreadable(WEEKDAY, term, "needs 1 to 5 after its #");
  return nthWeekday(weekday, Number(nth));
}

function values(field: Field, term: Term): number[] {
  // Spring's week runs from Monday to Sunday, which is 7. Sunday is 0 only if written so, or where it opens a range.
  const week = field === WEEKDAY;
  const value = (text: string) => (week && text === "SUN" ? 7 : readValue(field, text));
  if (term.from === "*") return ascending(field, term, week ? 1 : field.min, field.max);
  const from = value(term.from);
  if (!term.to) return ascending(field, term, from, term.step === undefined ? from : field.max);
  const to = value(term.to);
  return ascending(field, term, week && from === 7 && to !== 7 ? 0 : from, to);
}
