import { chooseReader } from "./cron/choose.js";
import { Pattern } from "./cron/pattern.js";
import { type ReaderName, read, splitFields } from "./cron/readers.js";
import { readUnmarked } from "./cron/unmarked.js";
import { WallClock } from "./wall-clock.js";

/** A cron expression in a time zone. Times are in ms since 1970, and come from Redis's clock. */
export class Schedule {
  /** The first time after `time`, if there is one. */
  readonly after: (time: number) => number | undefined;

  constructor(expression: string, timeZone: string, reader: ReaderName | "unmarked" = chooseReader(expression)) {
    if (reader === "unmarked") {
      this.after = readUnmarked(expression, timeZone);
      return;
    }
    const pattern = read(reader, splitFields(expression).fields);
    if (!(pattern instanceof Pattern)) throw pattern;
    const clock = new WallClock(timeZone);
    const match = (reading: number) => pattern.after(reading);
    const everyHour = pattern.parts.hours.length === 24;
    this.after = (time) => (everyHour ? clock.nextShown(time, match) : clock.nextOnce(time, match));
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
