import { Queue } from "../coordinator/queue.js";

// Work is counted in bytes of input, for each turn of the event loop.
const MESSAGE_COST = 64;
/** What any stream may do in a turn, whatever the others have done: enough for a keepalive or a small resume. */
const STREAM_ALLOWANCE = 1_024;
const TURN_BUDGET = 32 * 1_024;

/** What one stream has spent, and in which turn. Only the scheduler changes it. */
export interface Reader {
  turn: number;
  spent: number;
}

/** Shares the event loop among streams. One that sends more than its share is read later, and never refused. */
export class ReadScheduler {
  readonly #waiting = new Queue<{ cost: number; read(): boolean }>();
  #turn = 0;
  #spent = 0;
  #scheduled = false;

  /** Whether a message may be handled now. If not, `defer` it. */
  admit(reader: Reader, bytes: number): boolean {
    const cost = bytes + MESSAGE_COST;
    reader.spent = reader.turn === this.#turn ? reader.spent + cost : cost;
    reader.turn = this.#turn;
    this.#scheduleTurn();
    if (reader.spent > STREAM_ALLOWANCE && this.#spent >= TURN_BUDGET) return false;
    this.#spent += cost;
    return true;
  }

  /** Calls `read` in a later turn. It returns false if its stream has ended meanwhile. */
  defer(bytes: number, read: () => boolean): void {
    this.#waiting.push({ cost: bytes + MESSAGE_COST, read });
  }

  #scheduleTurn(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      this.#turn++;
      this.#spent = 0;
      if (this.#waiting.length > 0) this.#scheduleTurn();
      while (this.#spent < TURN_BUDGET) {
        const next = this.#waiting.shift();
        if (!next) return;
        this.#spent += next.cost;
        if (!next.read()) this.#spent -= next.cost;
      }
    });
  }
}
