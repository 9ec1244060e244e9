import { listsGrants } from "./admission.js";
import { BATCH_COMMANDS, type Backlog, sizeOf } from "./backlog.js";
import { type Clock, sleep } from "./clock.js";
import { Queue } from "./queue.js";
import { Semaphore } from "./semaphore.js";
import type { Session } from "./session.js";
import type { Batch, Command } from "./store.js";

type Open = Command & { type: "open" };
type Lane = "small" | "holders" | "others";
type Commands = Batch["commands"];

/** An open costs Redis about as much as this many of the requests that it lists. */
const OPEN_WEIGHT = 7;
/**
 * The room in a batch for small opens, and in a turn for large ones. Each is less than the largest lease takes alone.
 * With much less, a crowd's resumes would take so many round trips that the last of them would lose their locks.
 */
const SMALL_ROOM = 4_096;
const LARGE_ROOM = 8_192;

export interface OpenContext {
  clock: Clock;
  /** The size of all the namespaces' backlogs. */
  backlogs: { size: number };
  largeOpens: { holders: Semaphore; others: Semaphore };
}

/** A place in a queue. A later open of the same lease can take it over. */
interface Place {
  session: Session;
  command: Open;
  readonly lane: Lane;
  /** Of the open that first had it. */
  readonly weight: number;
  /** Ends its turn. */
  done?(): void;
}

export function largeOpenTurns(clock: Clock): OpenContext["largeOpens"] {
  return { holders: new Semaphore(clock, 250, LARGE_ROOM), others: new Semaphore(clock, 3_000, LARGE_ROOM) };
}

/**
 * The opens that do not stand in the backlog's line.
 *
 * - A resume has room of its own in each batch, so that no burst of requests costs anyone a lease.
 * - An open cannot be split among batches, and all namespaces share Redis's one thread. So large ones take turns.
 */
export class Opens {
  readonly #small = new Queue<Place>();
  /** Those whose turn has come. */
  readonly #large = new Queue<Place>();
  readonly #byLease = new Map<string, Place>();
  #size = 0;
  #abandoned = false;

  constructor(
    private readonly context: OpenContext,
    private readonly backlog: Backlog,
    private readonly onReady: () => void,
  ) {}

  /** How many are ready to go. */
  get length(): number {
    return this.#small.length + this.#large.length;
  }

  /** Returns false for a command that belongs in the backlog. */
  accept(session: Session, command: Command): boolean {
    if (command.type !== "open") return false;
    const lane = laneOf(command);
    if (lane === "small" && session.stream <= 1) return false;
    this.backlog.block(session);
    this.#resize(sizeOf(command));
    if (this.#takeOver(session, command, lane)) return true;
    const place = { session, command, lane, weight: weightOf(command) };
    this.#byLease.set(session.leaseId, place);
    if (lane === "small") this.#small.push(place);
    else void this.#awaitTurn(place, lane);
    return true;
  }

  /** Returns what to call once the batch has been tried. */
  addTo(commands: Commands, largeToo: boolean): (() => void) | undefined {
    if (this.length === 0) return undefined;
    this.#fill(commands, this.#small, SMALL_ROOM);
    const added = largeToo ? this.#fill(commands, this.#large, LARGE_ROOM) : [];
    return () => {
      for (const { done } of added) done?.();
    };
  }

  /** Takes these out of the backlogs' size. It must not be used again. */
  abandon(): void {
    this.#abandoned = true;
    this.#resize(-this.#size);
    while (this.#large.length > 0) this.#large.shift()?.done?.();
  }

  /**
   * A client that tires of waiting opens its lease again. If that open went to the back, then in a long queue every
   * answer would be to a stream that its client had given up, and the retries would keep the queue long for good.
   */
  #takeOver(session: Session, command: Open, lane: Lane): boolean {
    const place = this.#byLease.get(session.leaseId);
    if (!place || place.session.stream >= session.stream || place.session.closing) return false;
    if (lane !== place.lane || weightOf(command) > 2 * place.weight) return false;
    const older = place.session;
    this.#resize(-sizeOf(place.command));
    this.backlog.discard(older);
    Object.assign(place, { session, command });
    older.supersede();
    return true;
  }

  async #awaitTurn(place: Place, lane: "holders" | "others"): Promise<void> {
    const { largeOpens, clock } = this.context;
    const takeTurn = async () => {
      if (this.#abandoned) return;
      if (place.session.ended && !place.session.closing) {
        this.#vacate(place);
        return this.backlog.discard(place.session);
      }
      const start = clock.now();
      await new Promise<void>((done) => {
        this.#large.push(Object.assign(place, { done }));
        this.onReady();
      });
      // Redis gets as long again for everyone else, and for the clean-up that such leases bring.
      if (lane === "others") await sleep(clock, clock.now() - start);
    };
    await largeOpens[lane].run(takeTurn, place.weight);
  }

  /** One that is larger than the room goes alone. */
  #fill(commands: Commands, queue: Queue<Place>, room: number): Place[] {
    const added = [];
    for (let place = queue.first; place; place = queue.first) {
      room -= weightOf(place.command);
      if (room < 0 && added.length > 0) break;
      queue.shift();
      this.#vacate(place);
      this.backlog.unblock(place.session);
      commands.push({ sender: place.session, command: place.command });
      added.push(place);
    }
    return added;
  }

  #vacate(place: Place): void {
    this.#resize(-sizeOf(place.command));
    if (this.#byLease.get(place.session.leaseId) === place) this.#byLease.delete(place.session.leaseId);
  }

  #resize(change: number): void {
    this.#size += change;
    this.context.backlogs.size += change;
  }
}

function laneOf({ requests }: Open): Lane {
  if (requests.length <= BATCH_COMMANDS) return "small";
  return listsGrants(requests) ? "holders" : "others";
}

function weightOf({ requests }: Open): number {
  return OPEN_WEIGHT + requests.length;
}
