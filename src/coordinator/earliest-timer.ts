/** Rings once, at the earliest of the times that it has been given since it last rang. */
export class EarliestTimer {
  #timer: NodeJS.Timeout | undefined;
  #at = Number.POSITIVE_INFINITY;

  constructor(private readonly ring: () => void) {}

  within(ms: number): void {
    const at = performance.now() + ms;
    if (at >= this.#at - 1) return;
    clearTimeout(this.#timer);
    this.#at = at;
    this.#timer = setTimeout(() => {
      this.#at = Number.POSITIVE_INFINITY;
      this.ring();
    }, ms);
  }

  /** For good. */
  stop(): void {
    clearTimeout(this.#timer);
    this.#at = Number.NEGATIVE_INFINITY;
  }
}
