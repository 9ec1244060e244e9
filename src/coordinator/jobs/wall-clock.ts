const DAY_MS = 24 * 3_600_000;

/** Gives the first wanted reading after the one given, if there is one. */
type Match = (reading: number) => number | undefined;

/** A time zone's clock. A reading is in ms, as if the zone were UTC. */
export class WallClock {
  readonly #format: Intl.DateTimeFormat;

  constructor(timeZone: string) {
    this.#format = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  }

  /** The next time of a match. One that the clock repeats counts once, and one that it skips counts at the jump. */
  nextOnce(time: number, match: Match): number | undefined {
    const reading = match(this.#highestBy(time));
    return reading === undefined ? undefined : this.#reaches(reading);
  }

  /** The next time that the clock shows a match, so twice in a repeated hour and never in a skipped one. */
  nextShown(time: number, match: Match): number | undefined {
    for (let from = time; ; ) {
      const offset = this.#offsetAt(from + 1);
      const next = (match(from + offset) ?? Number.POSITIVE_INFINITY) - offset;
      const horizon = Math.min(next, from + DAY_MS);
      if (this.#offsetAt(horizon) !== offset) from = this.#changeBetween(from + 1, horizon) - 1;
      else if (next === horizon) return next;
      else if (Number.isFinite(next)) from = Math.max(horizon, next - DAY_MS);
      else return undefined;
    }
  }

  /** The highest reading so far, which stands still while an hour repeats. */
  #highestBy(time: number): number {
    const [earlier, offset] = [this.#offsetAt(time - DAY_MS), this.#offsetAt(time)];
    if (earlier <= offset) return time + offset;
    return Math.max(time + offset, this.#changeBetween(time - DAY_MS, time) - 1 + earlier);
  }

  /** When the clock first shows this reading, or jumps over it. */
  #reaches(reading: number): number {
    const [before, after] = [this.#offsetAt(reading - DAY_MS), this.#offsetAt(reading + DAY_MS)];
    const offset = [before, after].find((each) => this.#offsetAt(reading - each) === each);
    return offset === undefined ? this.#changeBetween(reading - after, reading - before) : reading - offset;
  }

  /** The first moment with another offset than `from` has. */
  #changeBetween(from: number, to: number): number {
    const offset = this.#offsetAt(from);
    let [low, high] = [from, to];
    while (high - low > 1) {
      const middle = Math.floor((low + high) / 2);
      if (this.#offsetAt(middle) === offset) low = middle;
      else high = middle;
    }
    return high;
  }

  #offsetAt(time: number): number {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(this.#format.format(time)) ?? [];
    return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  }
}
