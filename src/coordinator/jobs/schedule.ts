import { Cron } from "croner";
import { invalid } from "../refusal.js";
import { WallClock } from "./wall-clock.js";

const EVERY_HOUR = /^([*?]|[*0]\/1|0-23|@hourly)$/i;

/** A cron expression in a time zone. Times are in ms since 1970, and come from Redis's clock. */
export class Schedule {
  readonly #cron: Cron;
  /** For a schedule that names its hours. Given the zone, the library would lose or repeat some when the clocks change. */
  readonly #clock: WallClock | undefined;

  /** Throws a `Refusal` that says what is wrong. */
  constructor(expression: string, timeZone: string) {
    const fields = expression.trim().split(/\s+/);
    const quartz = fields.length > 5 && fields.includes("?");
    const weekdays = fields[fields.length > 5 ? 5 : 4] ?? "";
    const standard = fields.length === 5 && !fields.includes("?");
    if (!quartz && !standard && /\d/.test(weekdays.replace(/#\d/g, ""))) {
      throw invalid(
        `the weekday ${JSON.stringify(weekdays)} is ambiguous, since 1 is Monday in cron and Sunday in Quartz: write names, such as MON-FRI`,
      );
    }
    if (!EVERY_HOUR.test(fields[fields.length > 5 ? 2 : 1] ?? expression.trim())) this.#clock = new WallClock(timeZone);
    const timezone = this.#clock ? "UTC" : timeZone;
    try {
      // The library would take it for a single date.
      if (expression.includes(":")) throw new Error("it is no cron expression");
      this.#cron = new Cron(fields.join(" "), { timezone, alternativeWeekdays: quartz, sloppyRanges: true });
    } catch (error) {
      throw invalid(`the schedule ${JSON.stringify(expression)} is not valid: ${(error as Error).message}`);
    }
  }

  /** The first time after `time`, if there is one. */
  after(time: number): number | undefined {
    const next = this.#cron.nextRun(new Date(this.#clock?.highestBy(time) ?? time))?.getTime();
    return next === undefined || !this.#clock ? next : this.#clock.reaches(next);
  }

  /** The last time after `from` and up to `to`, if there is one. */
  latestBetween(from: number, to: number): number | undefined {
    let latest: number | undefined;
    // By halves, since a long downtime can pass over millions of times.
    for (let low = from, high = to, probe = from; low < high; probe = Math.floor((low + high) / 2)) {
      const next = this.after(probe);
      if (next === undefined || next > high) high = probe;
      else [latest, low] = [next, next];
    }
    return latest;
  }
}

export function checkTimeZone(timeZone: string): void {
  try {
    new Intl.DateTimeFormat("en", { timeZone });
  } catch {
    throw invalid(`the time zone ${JSON.stringify(timeZone)} is unknown: use an IANA name, such as Europe/Paris`);
  }
}
