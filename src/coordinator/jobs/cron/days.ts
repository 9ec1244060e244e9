import { list, spans, WEEKDAYS } from "./words.js";

/** `day` counts from 1 to `last`. `weekday` is 0 for Sunday. */
export interface Day {
  day: number;
  last: number;
  weekday: number;
}

/** Picks days of a month. */
export interface DayRule {
  words: string;
  matches(day: Day): boolean;
}

const [SUNDAY, MONDAY, FRIDAY, SATURDAY] = [0, 1, 5, 6];

export const EVERY_DAY: DayRule = { words: "every day", matches: () => true };

export function onDays(days: number[]): DayRule {
  if (days.length === 31) return EVERY_DAY;
  return { words: `day ${spans(days)} of the month`, matches: ({ day }) => days.includes(day) };
}

export function onWeekdays(weekdays: number[]): DayRule {
  if (weekdays.length === 7) return EVERY_DAY;
  return { words: spans(weekdays, (each) => WEEKDAYS[each]), matches: ({ weekday }) => weekdays.includes(weekday) };
}

export function beforeLastDay(offset: number): DayRule {
  const words = offset ? `the month's last day less ${offset}` : "the month's last day";
  return { words, matches: ({ day, last }) => day === last - offset };
}

export function nthWeekday(wanted: number, nth: number): DayRule {
  const words = `the month's ${["first", "second", "third", "fourth", "fifth"][nth - 1]} ${WEEKDAYS[wanted]}`;
  return { words, matches: ({ day, weekday }) => weekday === wanted && Math.ceil(day / 7) === nth };
}

export function lastWeekday(wanted: number): DayRule {
  const words = `the month's last ${WEEKDAYS[wanted]}`;
  return { words, matches: ({ day, last, weekday }) => weekday === wanted && day + 7 > last };
}

/** Monday to Friday, within the month. From a Sunday that ends the month, some readers go back and others give up. */
export function workdayNearest(target: DayRule, lastSunday: "friday" | "skipped" = "friday"): DayRule {
  function matches({ day, last, weekday }: Day): boolean {
    const isTarget = (other: number) => other >= 1 && other <= last && target.matches({ day: other, last, weekday });
    if (weekday === SATURDAY || weekday === SUNDAY) return false;
    if (isTarget(day)) return true;
    if (weekday === MONDAY) return isTarget(day - 1) || (day === 3 && isTarget(1));
    return weekday === FRIDAY && (isTarget(day + 1) || (lastSunday === "friday" && day + 2 === last && isTarget(last)));
  }
  const exception = lastSunday === "skipped" ? ", unless that is a Sunday that ends the month" : "";
  return { words: `the working day nearest ${target.words}${exception}`, matches };
}

export function anyOf(rules: DayRule[]): DayRule {
  if (rules.includes(EVERY_DAY)) return EVERY_DAY;
  const words = list(
    rules.map((rule) => rule.words),
    "and also",
  );
  return { words, matches: (day) => rules.some((rule) => rule.matches(day)) };
}

export function both(days: DayRule, weekdays: DayRule): DayRule {
  if (days === EVERY_DAY) return weekdays;
  if (weekdays === EVERY_DAY) return days;
  return {
    words: `${days.words} only if it is ${weekdays.words}`,
    matches: (day) => days.matches(day) && weekdays.matches(day),
  };
}
