import { EventEmitter, once } from "node:events";
import type { Address, RedisTarget } from "../url.js";
import { ClusterLocator } from "./cluster.js";
import type { Locator, Primary } from "./locator.js";
import { ANSWER_LIFETIME_MS } from "./poller.js";
import { SentinelLocator } from "./sentinel.js";
import { SingleLocator } from "./single.js";

/** Each step of connecting has its own limit, so an answer can come, too late to count, and leave no failure. */
const LONGEST_WAIT_MS = 3 * ANSWER_LIFETIME_MS;

/** Keeps track of the named primaries, whatever the topology. Emits "polled" after each answer or failure. */
export class PrimaryWatch extends EventEmitter<{ polled: [] }> {
  readonly #locator: Locator;
  #stopped = false;

  constructor({ topology, login }: RedisTarget) {
    super();
    this.setMaxListeners(0);
    const polled = () => void this.emit("polled");
    if (topology.kind === "sentinel") this.#locator = new SentinelLocator(topology, login, polled);
    else if (topology.kind === "cluster") this.#locator = new ClusterLocator(topology.seeds, login, polled);
    else this.#locator = new SingleLocator(topology.address, login, polled);
  }

  /** Waits for answers that are on their way, if need be. Rejects, with the cause, when none is named. */
  primaryOf(slot: number): Promise<Primary> {
    return this.#settled(() => this.#locator.primaryOf(slot));
  }

  /** One for each shard that has one. Rejects, with the cause, when no shard has. */
  primaries(): Promise<Primary[]> {
    return this.#settled(() => {
      const { named, failure } = this.#survey();
      if (failure && (named.length === 0 || this.#locator.pending)) throw failure;
      return named;
    });
  }

  /** Why no shard has a primary, if that is so and no answer is on its way. */
  outage(): Error | "unknown" | undefined {
    const { named, failure } = this.#survey();
    if (named.length > 0) return undefined;
    return this.#locator.pending ? "unknown" : failure;
  }

  knows(address: Address): boolean {
    return this.#locator.knows(address);
  }

  stop(): void {
    this.#stopped = true;
    this.#locator.stop();
    this.emit("polled");
  }

  #survey(): { named: Primary[]; failure?: Error } {
    const named = new Map<string, Primary>();
    let failure: Error | undefined;
    for (const slot of this.#locator.sampleSlots()) {
      try {
        const primary = this.#locator.primaryOf(slot);
        named.set(primary.runId, primary);
      } catch (error) {
        failure ??= error as Error;
      }
    }
    return { named: [...named.values()], failure };
  }

  async #settled<Result>(read: () => Result): Promise<Result> {
    const giveUpAt = performance.now() + LONGEST_WAIT_MS;
    for (;;) {
      try {
        return read();
      } catch (error) {
        if (this.#stopped || !this.#locator.pending || performance.now() > giveUpAt) throw error;
      }
      await once(this, "polled");
    }
  }
}
