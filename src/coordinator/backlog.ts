import { Lane } from "./lane.js";
import type { Command, Run } from "./store.js";

/** Small enough that the client, the coordinator and Redis work on different batches at once. */
export const BATCH_COMMANDS = 128;
/** A namespace has one batch under way at a time, so these set how many leases it can keep on a distant Redis. */
const BATCH_KEEPALIVES = 2_048;
const BATCH_RESUME_WEIGHT = 1_024;
/** How many commands of one stream stand in the common line. The rest join its end as those leave. */
const FAIR_SHARE = 512;

export interface Sender {
  readonly handle: number;
  readonly leaseId: string;
  readonly stream: number;
  /** How many locks and waits a close would end. */
  readonly requestCount: number;
}

/** One stream's commands, other than its keepalive. */
interface Account {
  readonly sender: Sender;
  inLine: number;
  /** Its open waits elsewhere, and nothing may pass it. */
  blocked: boolean;
  overflow: Lane<Command> | undefined;
}

/**
 * Commands that wait for a batch. Keepalives and resumes have room of their own in each, so that no burst costs anyone
 * a lease. The rest go in order of arrival, and one stream's commands always stay in order.
 */
export class Backlog {
  readonly #keepAlives = new Map<Sender, Command>();
  readonly #resumes = new Lane<[Account, Command]>();
  readonly #line = new Lane<[Account, Command]>();
  readonly #accounts = new Map<Sender, Account>();
  #size = 0;

  /** `total` is the size of all the coordinator's backlogs. */
  constructor(private readonly total = { size: 0 }) {}

  /** How many commands are ready to go. */
  get length(): number {
    return this.#keepAlives.size + this.#resumes.length + this.#line.length;
  }

  hasFullShare(sender: Sender): boolean {
    const account = this.#accounts.get(sender);
    return account !== undefined && account.inLine + (account.overflow?.length ?? 0) >= FAIR_SHARE;
  }

  add(sender: Sender, command: Command): void {
    if (command[0] === "keep_alive") {
      this.#keepAlives.set(sender, command);
      return;
    }
    const account = this.#account(sender);
    if (command[0] === "drop" || command[0] === "close") this.#demoteKeepAlive(account);
    if (command[0] === "open" && sender.stream > 1) {
      this.#resize(sizeOf(command));
      account.blocked = true;
      this.#resumes.push([account, command]);
    } else {
      this.#enqueue(account, command);
    }
  }

  /** Holds back the sender's commands, because its open goes to Redis by another way. */
  block(sender: Sender): void {
    this.#account(sender).blocked = true;
  }

  unblock(sender: Sender): void {
    const account = this.#account(sender);
    account.blocked = false;
    this.#refill(account);
  }

  /** Forgets a blocked sender, whose open will never be sent. */
  discard(sender: Sender): void {
    this.#resize(-(this.#accounts.get(sender)?.overflow?.length ?? 0));
    this.#accounts.delete(sender);
  }

  /** Takes this backlog out of the total. It must not be used again. */
  abandon(): void {
    this.#resize(-this.#size);
  }

  take(): Run[] {
    const runs: Run[] = [];
    for (const [sender, command] of this.#keepAlives) {
      if (runs.length === BATCH_KEEPALIVES) break;
      this.#keepAlives.delete(sender);
      append(runs, sender, command);
    }
    this.#fill(runs, this.#resumes, BATCH_RESUME_WEIGHT);
    this.#fill(runs, this.#line, BATCH_COMMANDS);
    return runs;
  }

  #fill(runs: Run[], lane: Lane<[Account, Command]>, weight: number): void {
    for (let room = weight; room > 0; ) {
      const entry = lane.shift();
      if (!entry) return;
      const [account, command] = entry;
      const size = sizeOf(command);
      this.#resize(-size);
      room -= command[0] === "close" ? 1 + account.sender.requestCount : size;
      // A request for many names is long, and costs in proportion.
      if (command[0] === "acquire") room -= command[4].length >> 6;
      append(runs, account.sender, command);
      if (lane === this.#line) account.inLine--;
      else account.blocked = false;
      this.#refill(account);
    }
  }

  #account(sender: Sender): Account {
    let account = this.#accounts.get(sender);
    if (!account) {
      account = { sender, inLine: 0, blocked: false, overflow: undefined };
      this.#accounts.set(sender, account);
    }
    return account;
  }

  #enqueue(account: Account, command: Command): void {
    this.#resize(sizeOf(command));
    if (account.blocked || account.inLine >= FAIR_SHARE) {
      account.overflow ??= new Lane();
      account.overflow.push(command);
    } else {
      account.inLine++;
      this.#line.push([account, command]);
    }
  }

  #refill(account: Account): void {
    while (account.overflow?.length && account.inLine < FAIR_SHARE) {
      account.inLine++;
      this.#line.push([account, account.overflow.shift() as Command]);
    }
    if (account.inLine === 0) this.#accounts.delete(account.sender);
  }

  /** In a flood a keepalive can be overtaken. After its stream's drop it would undo the grace. */
  #demoteKeepAlive(account: Account): void {
    const keepAlive = this.#keepAlives.get(account.sender);
    if (!keepAlive) return;
    this.#keepAlives.delete(account.sender);
    this.#enqueue(account, keepAlive);
  }

  #resize(change: number): void {
    this.#size += change;
    this.total.size += change;
  }
}

export function sizeOf(command: Command): number {
  return command[0] === "open" ? 1 + command[4].length : 1;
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
  if (last[0] === "acquire" && next[0] === "acquire" && last[3] === next[3] && last[4] === next[4]) {
    last[1].push(...next[1]);
    last[2].push(...next[2]);
    return true;
  }
  return false;
}
