/** First in, first out. `Array.shift` copies a long array on every call. */
export class Queue<Entry> {
  #entries: (Entry | undefined)[] = [];
  #next = 0;

  get length(): number {
    return this.#entries.length - this.#next;
  }

  get first(): Entry | undefined {
    return this.#entries[this.#next];
  }

  push(entry: Entry): void {
    this.#entries.push(entry);
  }

  shift(): Entry | undefined {
    if (this.#next * 2 > this.#entries.length) {
      this.#entries = this.#entries.slice(this.#next);
      this.#next = 0;
    }
    if (this.length === 0) return undefined;
    const entry = this.#entries[this.#next];
    this.#entries[this.#next++] = undefined;
    return entry;
  }
}
