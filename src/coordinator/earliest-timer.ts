import type { Clock } from "./clock.js";

/** Rings once, at the earliest of the times that it has been given since it last rang. */
export class EarliestTimer {
  #cancel: (() => void) | undefined;
  #at = Number.POSITIVE_INFINITY;

  constructor(
    private readonly clock: Clock,
    private readonly ring: () => void,
  ) {}

  within(ms: number): void {
    const at = this.clock.now() + ms;
    if (at >= this.#at - 1) return;
    this.#cancel?.();
    this.#at = at;
    this.#cancel = this.clock.after(ms, () => {
      this.#at = Number.POSITIVE_INFINITY;
      this.ring();
    });
  }

  /** Forgets the times given so far. */
  clear(): void {
    this.#cancel?.();
    if (this.#at > Number.NEGATIVE_INFINITY) this.#at = Number.POSITIVE_INFINITY;
  }

  /** For good. */
  stop(): void {
    this.#cancel?.();
    this.#at = Number.NEGATIVE_INFINITY;
  }
}
