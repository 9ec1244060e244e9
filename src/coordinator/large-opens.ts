import { listsGrants } from "./admission.js";
import { BATCH_COMMANDS, type Backlog, sizeOf } from "./backlog.js";
import { type Clock, sleep } from "./clock.js";
import type { Semaphore } from "./semaphore.js";
import type { Session } from "./session.js";
import type { Batch, Command } from "./store.js";

type Open = Command & { type: "open" };

export interface LargeOpenContext {
  clock: Clock;
  /** The size of all the namespaces' backlogs. */
  backlogs: { size: number };
  largeOpens: { holders: Semaphore; others: Semaphore };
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
    await (holder ? largeOpens.holders : largeOpens.others).run(async () => {
      if (this.#abandoned) return;
      if (session.ended && !session.closing) return this.backlog.discard(session);
      const start = clock.now();
      await new Promise<void>((done) => {
        this.#ready.push({ session, command, done });
        this.onReady();
      });
      // Redis gets as long again for everyone else, and for the clean-up that such leases bring.
      if (!holder) await sleep(clock, clock.now() - start);
    });
    backlogs.size -= sizeOf(command);
  }

  /** Adds one to a batch, if any is ready. Returns what to call once the batch has been tried. */
  addTo(batch: Batch): (() => void) | undefined {
    const next = this.#ready.shift();
    if (!next) return undefined;
    const { session, command, done } = next;
    batch.commands.push({ sender: session, command });
    this.backlog.unblock(session);
    return done;
  }

  abandon(): void {
    this.#abandoned = true;
    for (const { done } of this.#ready.splice(0)) done();
  }
}
