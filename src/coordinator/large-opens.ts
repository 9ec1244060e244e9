import { BATCH_COMMANDS, type Backlog, sizeOf } from "./backlog.js";
import type { Session } from "./session.js";
import type { Command, Run } from "./store.js";
import type { Turnstile } from "./turnstile.js";

type Open = Command & { 0: "open" };

export interface LargeOpenContext {
  /** The size of all the namespaces' backlogs. */
  backlogs: { size: number };
  largeOpens: { holders: Turnstile; others: Turnstile };
}

export function isLargeOpen(command: Command): command is Open {
  return command[0] === "open" && command[4].length > BATCH_COMMANDS;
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
    const { backlogs, largeOpens } = this.context;
    const holder = command[4].some(([, , , token]) => token > 0);
    this.backlog.block(session);
    backlogs.size += sizeOf(command);
    await (holder ? largeOpens.holders : largeOpens.others).pass(async () => {
      if (this.#abandoned) return;
      if (session.ended && !session.closing) return this.backlog.discard(session);
      const start = performance.now();
      await new Promise<void>((done) => {
        this.#ready.push({ session, command, done });
        this.onReady();
      });
      // Redis gets as long again for everyone else, and for the clean-up that such leases bring.
      if (!holder) await new Promise((resolve) => setTimeout(resolve, performance.now() - start).unref());
    });
    backlogs.size -= sizeOf(command);
  }

  /** Adds one to a batch's runs, if any is ready. Returns what to call once the batch has been tried. */
  addTo(runs: Run[]): (() => void) | undefined {
    const next = this.#ready.shift();
    if (!next) return undefined;
    const { session, command, done } = next;
    runs.push([session.handle, session.leaseId, session.stream, [command]]);
    this.backlog.unblock(session);
    return done;
  }

  abandon(): void {
    this.#abandoned = true;
    for (const { done } of this.#ready.splice(0)) done();
  }
}
