/** The coordinator's only source of time, so that a test can step it. */
export interface Clock {
  /** Monotonic, in ms. */
  now(): number;
  /** Returns a function that cancels the call. The timer does not keep the process alive. */
  after(ms: number, ring: () => void): () => void;
}

export const systemClock: Clock = {
  now: () => performance.now(),
  after(ms, ring) {
    const timer = setTimeout(ring, ms).unref();
    return () => clearTimeout(timer);
  },
};

export function sleep(clock: Clock, ms: number): Promise<void> {
  return new Promise((resolve) => clock.after(ms, resolve));
}
