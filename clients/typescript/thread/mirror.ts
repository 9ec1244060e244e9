import { Deadline } from "../lease/deadline.js";

/** The main thread's copy of the renewal thread's deadline. Each reading first takes in the news that is waiting. */
export class Mirror extends Deadline {
  constructor(
    private readonly catchUp: () => void,
    onPassed: () => void,
  ) {
    super(onPassed);
  }

  override get remainingMs(): number {
    this.catchUp();
    return super.remainingMs;
  }

  copy({ remainingMs, hrtime, wall }: { remainingMs: number; hrtime: bigint; wall: number }): void {
    const monotonic = performance.now() - Number(process.hrtime.bigint() - hrtime) / 1e6;
    this.set({ monotonic, wall }, remainingMs);
  }
}
