import { CronPattern } from "croner";
import { anyOf, beforeLastDay, both, lastWeekday, nthWeekday, onDays, onWeekdays, workdayNearest } from "./days.js";
import { range, Unreadable } from "./fields.js";
import { FIRST_YEAR, type Parts } from "./pattern.js";

/** In the library's mask for a weekday, a bit for each of the five weeks comes before the bit for the last. */
const [LAST_WEEK, EVERY_WEEK] = [32, 63];

/**
 * As croner reads five to seven fields. It stands for Node's cron libraries, which put optional seconds first.
 * It can count weekdays from Sunday as 1, which suits a year with a `?`, since that form is Quartz's alone.
 */
export function readCroner(fields: string[], sundayIsOne = fields.length === 7 && fields.includes("?")): Parts {
  const pattern = parse(fields, sundayIsOne);
  const plain = marked(pattern.day, 1);
  const days = anyOf([
    ...(plain.length ? [onDays(plain)] : []),
    ...marked(pattern.nearestWeekdays, 1).map((day) => workdayNearest(onDays([day]))),
    ...(pattern.lastDayOfMonth ? [beforeLastDay(0)] : []),
    ...(pattern.lastWeekday ? [workdayNearest(beforeLastDay(0))] : []),
  ]);
  const weekdays = readWeekdays(pattern.dayOfWeek);
  return {
    seconds: marked(pattern.second, 0),
    minutes: marked(pattern.minute, 0),
    hours: marked(pattern.hour, 0),
    months: marked(pattern.month, 1),
    days: pattern.starDOM || pattern.starDOW || pattern.useAndLogic ? both(days, weekdays) : anyOf([days, weekdays]),
    years: pattern.starYear ? undefined : marked(pattern.year, 0).filter((year) => year >= FIRST_YEAR),
  };
}

function parse(fields: string[], alternativeWeekdays: boolean): CronPattern {
  try {
    return new CronPattern(fields.join(" "), undefined, { alternativeWeekdays, sloppyRanges: true });
  } catch (error) {
    throw new Unreadable((error as Error).message);
  }
}

function readWeekdays(masks: number[]) {
  const plain = range(0, 6).filter((weekday) => masks[weekday] === EVERY_WEEK);
  const special = masks.flatMap((mask, weekday) => {
    if (mask === EVERY_WEEK) return [];
    const weeks = range(1, 5).filter((nth) => mask & (1 << (nth - 1)));
    return [...weeks.map((nth) => nthWeekday(weekday, nth)), ...(mask & LAST_WEEK ? [lastWeekday(weekday)] : [])];
  });
  return anyOf([...(plain.length ? [onWeekdays(plain)] : []), ...special]);
}

function marked(flags: number[], first: number): number[] {
  return flags.flatMap((flag, index) => (flag ? index + first : []));
}
