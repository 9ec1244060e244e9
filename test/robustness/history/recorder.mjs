import { appendFileSync, openSync } from "node:fs";
import { join } from "node:path";

/** Milliseconds on the monotonic clock that all processes of a machine share. */
export function now() {
  return Number(process.hrtime.bigint() / 1_000n) / 1_000;
}

/**
 * Appends one process's events to a file of its own, at the end of each turn of the event loop. A SIGKILL can lose the
 * last turn, which hides evidence but invents none.
 */
export class Recorder {
  #file;
  #pending = "";

  constructor(directory, source) {
    this.#file = openSync(join(directory, `${source}.jsonl`), "a");
    process.on("exit", () => this.flush());
  }

  /** Pass `t` only for a time read since the last event, as a file must stay in order. */
  record(type, fields, t = now()) {
    if (this.#pending === "") setImmediate(() => this.flush());
    this.#pending += `${JSON.stringify({ t, type, ...fields })}\n`;
  }

  flush() {
    appendFileSync(this.#file, this.#pending);
    this.#pending = "";
  }
}
