import { type DayRule, EVERY_DAY } from "./days.js";
import { list, MONTHS, spans } from "./words.js";

const DAY_MS = 24 * 3_600_000;
export const [FIRST_YEAR, LAST_YEAR] = [1970, 9999];
/** The calendar repeats after this many. */
const CYCLE_YEARS = 400;

/** Each list is sorted. Months count from 1. */
export interface Parts {
  seconds: number[];
  minutes: number[];
  hours: number[];
  days: DayRule;
  months: number[];
  /** Absent: every year. */
  years?: number[];
}

/** What a cron expression means, whoever read it. It matches a clock's readings: ms since 1970, as if in UTC. */
export class Pattern {
  readonly #daysByShape = new Map<number, number[]>();
  readonly #years: Set<number> | undefined;

  constructor(readonly parts: Parts) {
    this.#years = parts.years && new Set(parts.years);
  }

  /** The first match after `reading`, if there is one. */
  after(reading: number): number | undefined {
    const from = new Date(reading).getUTCFullYear();
    const years = this.parts.years ?? Array.from({ length: CYCLE_YEARS }, (_, index) => from + index);
    for (const year of years.filter((each) => each >= from).slice(0, CYCLE_YEARS)) {
      for (const month of this.parts.months) {
        for (const day of this.#daysIn(year, month)) {
          const midnight = Date.UTC(year, month - 1, day);
          const time = midnight + DAY_MS > reading ? this.#timeAfter(reading - midnight) : undefined;
          if (time !== undefined) return midnight + time;
        }
      }
    }
    return undefined;
  }

  /** Whether both match the same readings, up to the end of 2199. */
  equals(other: Pattern): boolean {
    const same = (a: number[], b: number[]) => a.length === b.length && a.every((value, index) => value === b[index]);
    const units = ["seconds", "minutes", "hours"] as const;
    if (!units.every((unit) => same(this.parts[unit], other.parts[unit]))) return false;
    for (let year = FIRST_YEAR; year < 2200; year++) {
      for (let month = 1; month <= 12; month++) {
        if (!same(this.#daysIn(year, month), other.#daysIn(year, month))) return false;
      }
    }
    return true;
  }

  /** Such as "at 09:00 on Monday to Friday". */
  describe(): string {
    const { days, months, years } = this.parts;
    const words = [this.#describeTimes(), days === EVERY_DAY ? days.words : `on ${days.words}`];
    if (months.length < 12) words.push(`in ${spans(months, (month) => MONTHS[month - 1])}`);
    if (years) words.push(`in ${spans(years)}`);
    return words.join(" ");
  }

  #describeTimes(): string {
    const { seconds, minutes, hours } = this.parts;
    const onTheMinute = seconds.join() === "0";
    if (seconds.length === 1 && minutes.length === 1 && hours.length <= 4) {
      const clock = (hour: number) => [hour, ...minutes, ...(onTheMinute ? [] : seconds)];
      return `at ${list(hours.map((hour) => clock(hour).map(twoDigits).join(":")))}`;
    }
    const unit = (name: string, values: number[], all: number) =>
      values.length === all ? `every ${name}` : `${name} ${spans(values)}`;
    const units = [unit("second", seconds, 60), unit("minute", minutes, 60), unit("hour", hours, 24)];
    return `at ${units.slice(onTheMinute ? 1 : 0).join(" of ")}`;
  }

  #daysIn(year: number, month: number): number[] {
    if (this.#years?.has(year) === false || !this.parts.months.includes(month)) return [];
    const start = Date.UTC(year, month - 1);
    const [last, first] = [(Date.UTC(year, month) - start) / DAY_MS, new Date(start).getUTCDay()];
    // Months differ only in their length and their first weekday.
    const shape = last * 7 + first;
    const days =
      this.#daysByShape.get(shape) ??
      Array.from({ length: last }, (_, index) => index + 1).filter((day) =>
        this.parts.days.matches({ day, last, weekday: (first + day - 1) % 7 }),
      );
    this.#daysByShape.set(shape, days);
    return days;
  }

  /** Both are in ms since midnight. */
  #timeAfter(time: number): number | undefined {
    for (const hour of this.parts.hours) {
      for (const minute of this.parts.minutes) {
        const start = (hour * 60 + minute) * 60_000;
        if (start + 60_000 <= time) continue;
        const second = this.parts.seconds.find((each) => start + each * 1_000 > time);
        if (second !== undefined) return start + second * 1_000;
      }
    }
    return undefined;
  }
}

const twoDigits = (value: number) => String(value).padStart(2, "0");
