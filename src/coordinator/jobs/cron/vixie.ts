import { anyOf, both, onDays, onWeekdays } from "./days.js";
import {
  ascending,
  DAY,
  type Field,
  HOUR,
  MINUTE,
  MONTH,
  readList,
  readValue,
  sorted,
  type Term,
  unreadable,
  WEEKDAY,
} from "./fields.js";
import type { Parts } from "./pattern.js";

/** As Vixie cron and cronie read a crontab's five fields. */
export function readVixie([minute = "", hour = "", day = "", month = "", weekday = ""]: string[]): Parts {
  const [minutes, hours] = [readList(MINUTE, minute, values), readList(HOUR, hour, values)];
  const [days, months] = [onDays(readList(DAY, day, values)), readList(MONTH, month, values)];
  const weekdays = onWeekdays(sorted(readList(WEEKDAY, weekday, values).map((each) => each % 7)));
  // Cron looks only at the first character, so a star with a step counts too.
  const starred = day.startsWith("*") || weekday.startsWith("*");
  return { seconds: [0], minutes, hours, months, days: starred ? both(days, weekdays) : anyOf([days, weekdays]) };
}

function values(field: Field, term: Term): number[] {
  if (term.from === "*") return ascending(field, term, field.min, field.max);
  const [from, to] = [readValue(field, term.from), readValue(field, term.to ?? term.from)];
  const stepped = term.step !== undefined;
  if (stepped && !term.to)
    throw unreadable(field, term.text, `needs a range before its step, such as ${from}-${field.max}/${term.step}`);
  const endsOnSunday = field === WEEKDAY && to === 0 && from > 0 && !stepped;
  return ascending(field, term, from, endsOnSunday ? 7 : to);
}
