/** Lets every promise and tick that is ready run. */
export const settle = () => new Promise(setImmediate);

/** A `Clock` that moves only when the test says so. */
export class SteppedClock {
  #monotonic = 1_000;
  #wallOffset = 1_700_000_000_000;
  #timers = new Set();
  #stalled = false;

  now() {
    return { monotonic: this.#monotonic, wall: this.#monotonic + this.#wallOffset };
  }

  monotonic() {
    return this.#monotonic;
  }

  setTimeout(callback, ms) {
    const timer = {
      callback,
      ref: () => timer,
      unref: () => timer,
      refresh: () => {
        if (timer.cleared) return;
        timer.at = this.#monotonic + ms;
        this.#timers.delete(timer);
        this.#timers.add(timer);
      },
    };
    timer.refresh();
    return timer;
  }

  setInterval(callback, ms) {
    const timer = this.setTimeout(() => {
      timer.refresh();
      callback();
    }, ms);
    return timer;
  }

  clearTimer(timer) {
    this.#timers.delete(timer);
    if (timer) timer.cleared = true;
  }

  async advance(ms) {
    const until = this.#monotonic + ms;
    this.#stalled = false;
    for (let timer = this.#next(until); timer; timer = this.#next(until)) {
      this.#monotonic = Math.max(this.#monotonic, timer.at);
      this.#timers.delete(timer);
      timer.callback();
      await settle();
    }
    this.#monotonic = until;
  }

  stall(ms) {
    this.#monotonic += ms;
    this.#stalled = true;
  }

  suspend(ms) {
    this.#wallOffset += ms;
  }

  async runReady() {
    await settle();
    if (!this.#stalled) await this.advance(0);
  }

  #next(until) {
    let next;
    for (const timer of this.#timers) if (timer.at <= until && !(next?.at <= timer.at)) next = timer;
    return next;
  }
}
