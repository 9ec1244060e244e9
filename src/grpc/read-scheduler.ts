import type { Readable } from "node:stream";
import { Queue } from "../coordinator/queue.js";
import { encodedSize } from "./decoding.js";

// Work is counted in bytes of input, for each turn of the event loop.
const MESSAGE_COST = 64;
/** What any stream may do in a turn, whatever the others have done: enough for a keepalive or a small resume. */
const STREAM_ALLOWANCE = 1_024;
const TURN_BUDGET = 32 * 1_024;

/** Shares the event loop among streams. One that sends more than its share is read later, and never refused. */
export class ReadScheduler {
  /** Each wakes a stream, and returns the cost of the message that it waits with. */
  readonly #waiting = new Queue<() => number>();
  #turn = 0;
  #spent = 0;
  #scheduled = false;

  read<Request>(call: Readable, receive: (request: Request) => void): void {
    let turn = -1;
    let spent = 0;
    let paid = false;
    call.on("data", (request: Request) => {
      const cost = encodedSize(request) + MESSAGE_COST;
      spent = turn === this.#turn ? spent + cost : cost;
      turn = this.#turn;
      this.#scheduleTurn();
      if (paid) paid = false;
      else if (spent <= STREAM_ALLOWANCE || this.#spent < TURN_BUDGET) this.#spent += cost;
      else {
        // Put back, so that a half-close cannot overtake it.
        call.pause().unshift(request);
        this.#waiting.push(() => {
          paid = true;
          call.resume();
          return call.destroyed ? 0 : cost;
        });
        return;
      }
      receive(request);
    });
  }

  #scheduleTurn(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      this.#turn++;
      this.#spent = 0;
      if (this.#waiting.length > 0) this.#scheduleTurn();
      while (this.#spent < TURN_BUDGET && this.#waiting.length > 0) this.#spent += this.#waiting.shift()?.() ?? 0;
    });
  }
}
