/** A demoted primary can still answer for this long after a recovery has begun. */
const SILENCE_MS = 1_000;

/** When Redis may have lost data. A recovery can be noted later than its effects, so ask in `finish()`. */
export class Recoveries {
  #all = [];

  see(event) {
    if (event.type === "recovery") this.#all.push(event);
  }

  between(from, to) {
    return this.#all.some(({ began }) => began >= from - SILENCE_MS && began <= to);
  }

  /** Tokens and epochs are both Redis's clock in microseconds. */
  betweenTokens(from, to) {
    return this.#all.some(({ epoch }) => epoch >= from - SILENCE_MS * 1_000 && epoch <= to);
  }
}
