import { Cron } from "croner";
import { WallClock } from "../wall-clock.js";

const EVERY_HOUR = /^([*?]|[*0]\/1|0-23|@hourly)$/i;

/**
 * Finds the next time of a schedule that is stored with no reader's name, as those from before dialects are. Their
 * meaning is what this gives, right or wrong, so it must not change.
 */
export function readUnmarked(expression: string, timeZone: string): (time: number) => number | undefined {
  const fields = expression.trim().split(/\s+/);
  const everyHour = EVERY_HOUR.test(fields[fields.length > 5 ? 2 : 1] ?? expression.trim());
  const cron = new Cron(fields.join(" "), {
    timezone: everyHour ? timeZone : "UTC",
    alternativeWeekdays: fields.length > 5 && fields.includes("?"),
    sloppyRanges: true,
  });
  const after = (time: number) => cron.nextRun(new Date(time))?.getTime();
  if (everyHour) return after;
  const clock = new WallClock(timeZone);
  return (time) => clock.nextOnce(time, after);
}
