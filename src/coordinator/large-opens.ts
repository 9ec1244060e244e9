import { listsGrants } from "./admission.js";
import { BATCH_COMMANDS, type Backlog, sizeOf } from "./backlog.js";
import { type Clock, sleep } from "./clock.js";
import { Semaphore } from "./semaphore.js";
import type { Session } from "./session.js";
import type { Batch, Command } from "./store.js";

type Open = Command & { type: "open" };

/**
 * How many requests the opens of one turn may list together. One open in each turn would cost a crowd a round trip to
 * Redis each, and the last of them their locks.
 */
const TURN_WEIGHT = 2_048;

export interface LargeOpenContext {
  clock: Clock;
  /** The size of all the namespaces' backlogs. */
  backlogs: { size: number };
  largeOpens: { holders: Semaphore; others: Semaphore };
}

export function largeOpenTurns(clock: Clock): LargeOpenContext["largeOpens"] {
  return { holders: new Semaphore(clock, 250, TURN_WEIGHT), others: new Semaphore(clock, 3_000, TURN_WEIGHT) };
}

export function isLargeOpen(command: Command): command is Open {
  return command.type === "open" && command.requests.length > BATCH_COMMANDS;
}

/** An open cannot be split among batches, and all namespaces share Redis's one thread. So large ones take turns. */
export class LargeOpens {
  readonly #ready: { session: Session; command: Open; done(): void }[] = [];
  #abandoned = false;

  constructor(
    private readonly context: LargeOpenContext,
    private readonly backlog: Backlog,
    private readonly onReady: () => void,
  ) {}

  get length(): number {
    return this.#ready.length;
  }

  async submit(session: Session, command: Open): Promise<void> {
    const { backlogs, largeOpens, clock } = this.context;
    const holder = listsGrants(command.requests);
    this.backlog.block(session);
    backlogs.size += sizeOf(command);
    const takeTurn = async () => {
      if (this.#abandoned) return;
      if (session.ended && !session.closing) return this.backlog.discard(session);
      const start = clock.now();
      await new Promise<void>((done) => {
        this.#ready.push({ session, command, done });
        this.onReady();
      });
      // Redis gets as long again for everyone else, and for the clean-up that such leases bring.
      if (!holder) await sleep(clock, clock.now() - start);
    };
    await (holder ? largeOpens.holders : largeOpens.others).run(takeTurn, sizeOf(command));
    backlogs.size -= sizeOf(command);
  }

  /** Adds up to a turn's worth of those that are ready. Returns what to call once the batch has been tried. */
  addTo(batch: Batch): (() => void) | undefined {
    if (this.#ready.length === 0) return undefined;
    let weight = 0;
    const firstLeft = this.#ready.findIndex(({ command }, index) => {
      weight += sizeOf(command);
      return index > 0 && weight > TURN_WEIGHT;
    });
    const added = this.#ready.splice(0, firstLeft < 0 ? this.#ready.length : firstLeft);
    for (const { session, command } of added) {
      batch.commands.push({ sender: session, command });
      this.backlog.unblock(session);
    }
    return () => {
      for (const { done } of added) done();
    };
  }

  abandon(): void {
    this.#abandoned = true;
    for (const { done } of this.#ready.splice(0)) done();
  }
}
