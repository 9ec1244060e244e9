import { allJobs } from "./all-jobs.js";
import type { Clock } from "./clock.js";
import { type Cycles, findCycles, LASTING_MS } from "./cycles.js";
import type { AwaitedLock, JobRecord } from "./operations.js";
import { Semaphore } from "./semaphore.js";
import { SharedLooks } from "./shared-looks.js";
import type { Store } from "./store.js";

export const MOST_NAMESPACES = 2_000;
const FRESH_MS = 2_000;
const AT_ONCE = 8;
const MOST_PAGES_OF_WAITS = 20;

/**
 * Looks over the whole store, for monitoring. It joins no namespace, so it keeps none in use, and it sees a job whose
 * workers have all gone. Its methods reject with a `Refusal`.
 */
export class Survey {
  readonly #looks: SharedLooks;
  readonly #turns: Semaphore;

  constructor(
    private readonly store: Store,
    clock: Clock,
    private readonly served: () => Iterable<string>,
  ) {
    this.#looks = new SharedLooks(clock, FRESH_MS);
    this.#turns = new Semaphore(clock, 250, AT_ONCE);
  }

  /** Those that this coordinator serves come first. With over `MOST_NAMESPACES`, some may be missing. */
  async namespaces(): Promise<string[]> {
    const stored = await this.#shared(["namespaces"], () => this.store.namespaces(MOST_NAMESPACES));
    return [...new Set([...this.served(), ...stored])];
  }

  jobs(namespace: string): Promise<JobRecord[]> {
    return this.#shared(["jobs", namespace], () =>
      allJobs((cursor) => this.store.peek(namespace, "listJobs", { cursor })),
    );
  }

  cycles(namespace: string): Promise<Cycles> {
    return this.#shared(["cycles", namespace], async () => {
      const locks: AwaitedLock[] = [];
      let [cursor, pages] = ["0", 0];
      do {
        const page = await this.store.peek(namespace, "longWaits", { leastMs: LASTING_MS, cursor });
        locks.push(...page.locks);
        cursor = page.cursor;
      } while (cursor !== "0" && ++pages < MOST_PAGES_OF_WAITS);
      return findCycles(locks);
    });
  }

  #shared<Answer>(about: string[], look: () => Promise<Answer>): Promise<Answer> {
    return this.#looks.get(about, () => this.#turns.run(look));
  }
}
