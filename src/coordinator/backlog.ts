import type { Command, Run } from "./store.js";

/** Small enough that the client, the coordinator and Redis work on different batches at once. */
const BATCH_COMMANDS = 128;

export interface Sender {
  readonly handle: number;
  readonly leaseId: string;
  readonly stream: number;
}

/** First in, first out. `Array.shift` copies a long array on every call. */
class Lane {
  #entries: [Sender, Command][] = [];
  #next = 0;

  get length(): number {
    return this.#entries.length - this.#next;
  }

  push(sender: Sender, command: Command): void {
    this.#entries.push([sender, command]);
  }

  shift(): [Sender, Command] | undefined {
    if (this.#next * 2 > this.#entries.length) {
      this.#entries = this.#entries.slice(this.#next);
      this.#next = 0;
    }
    return this.length > 0 ? this.#entries[this.#next++] : undefined;
  }
}

/** Commands that wait for a batch. Keepalives go first and opens next, so that no burst costs anyone a lease. */
export class Backlog {
  readonly #keepAlives = new Map<Sender, Command>();
  readonly #opens = new Lane();
  readonly #rest = new Lane();

  get length(): number {
    return this.#keepAlives.size + this.#opens.length + this.#rest.length;
  }

  add(sender: Sender, command: Command): void {
    if (command[0] === "drop" || command[0] === "close") this.#demoteKeepAlive(sender);
    if (command[0] === "keep_alive") this.#keepAlives.set(sender, command);
    else (command[0] === "open" ? this.#opens : this.#rest).push(sender, command);
  }

  take(): Run[] {
    const runs: Run[] = [];
    let room = BATCH_COMMANDS;
    for (const [sender, command] of this.#keepAlives) {
      // Some room is kept, so that a flood of keepalives cannot stop everything else.
      if (room <= BATCH_COMMANDS / 4) break;
      this.#keepAlives.delete(sender);
      append(runs, sender, command);
      room--;
    }
    while (room > 0) {
      const entry = this.#opens.shift() ?? this.#rest.shift();
      if (!entry) break;
      const [sender, command] = entry;
      append(runs, sender, command);
      room -= command[0] === "open" ? 1 + command[4].length : 1;
    }
    return runs;
  }

  /** In a flood a keepalive can be overtaken. After its stream's drop it would undo the grace. */
  #demoteKeepAlive(sender: Sender): void {
    const keepAlive = this.#keepAlives.get(sender);
    if (!keepAlive) return;
    this.#keepAlives.delete(sender);
    this.#rest.push(sender, keepAlive);
  }
}

function append(runs: Run[], sender: Sender, command: Command): void {
  const last = runs.at(-1);
  if (last?.[0] !== sender.handle) runs.push([sender.handle, sender.leaseId, sender.stream, [command]]);
  else if (!merge(last[3].at(-1) as Command, command)) last[3].push(command);
}

/** Lua pays for each table, so neighbours of one kind become one command. */
function merge(last: Command, next: Command): boolean {
  if (last[0] === "release" && next[0] === "release") {
    last[1].push(...next[1]);
    return true;
  }
  if (last[0] === "acquire" && next[0] === "acquire" && last[3] === next[3]) {
    last[1].push(...next[1]);
    last[2].push(...next[2]);
    return true;
  }
  return false;
}
