import { createHash } from "node:crypto";

/** A repeatable stream of choices. Each user has its own label, so that timing never changes who draws what. */
export class Random {
  #draws = 0;

  constructor(seed, label) {
    this.key = `${seed}/${label}`;
  }

  /** An integer from `low` to `high`, both included. */
  between(low, high) {
    const digest = createHash("sha256")
      .update(`${this.key}/${this.#draws++}`)
      .digest();
    return low + (digest.readUInt32BE() % (high - low + 1));
  }

  pick(items) {
    return items[this.between(0, items.length - 1)];
  }

  /** Deals every item once, in a random order, and then again: even a short run meets each. */
  *deal(items) {
    for (;;) {
      const deck = [...items];
      while (deck.length > 0) yield deck.splice(this.between(0, deck.length - 1), 1)[0];
    }
  }
}
