import { kindAsJson } from "./kind.js";
import { Queue } from "./queue.js";
import type { Batch, Command, Sender } from "./store.js";

/** Small enough that the client, the coordinator and Redis work on different batches at once. */
export const BATCH_COMMANDS = 128;
/** A namespace has one batch under way at a time, so this sets how many leases it can keep on a distant Redis. */
const BATCH_KEEPALIVES = 2_048;
/** How many commands of one stream stand in the common line. The rest join its end as those leave. */
const FAIR_SHARE = 512;

export interface Source extends Sender {
  /** How many locks and waits a close would end. */
  readonly requestCount: number;
}

type Commands = Batch["commands"];

/** One stream's commands, other than its keepalive. */
interface Account {
  readonly sender: Source;
  inLine: number;
  /** Its open waits elsewhere, and nothing may pass it. */
  blocked: boolean;
  overflow: Queue<Command> | undefined;
}

/**
 * Commands that wait for a batch. Keepalives have room of their own in each, so that no burst costs anyone a lease.
 * The rest go in order of arrival, and one stream's commands always stay in order. Some opens wait in opens.ts instead.
 */
export class Backlog {
  readonly #keepAlives = new Map<Source, Command>();
  readonly #line = new Queue<[Account, Command]>();
  readonly #accounts = new Map<Source, Account>();
  #size = 0;

  /** `total` is the size of all the coordinator's backlogs. */
  constructor(private readonly total = { size: 0 }) {}

  /** How many commands are ready to go. */
  get length(): number {
    return this.#keepAlives.size + this.#line.length;
  }

  hasFullShare(sender: Source): boolean {
    const account = this.#accounts.get(sender);
    return account !== undefined && account.inLine + (account.overflow?.length ?? 0) >= FAIR_SHARE;
  }

  add(sender: Source, command: Command): void {
    if (command.type === "keep_alive") {
      this.#keepAlives.set(sender, command);
      return;
    }
    const account = this.#account(sender);
    if (command.type === "drop" || command.type === "close") this.#demoteKeepAlive(account);
    this.#enqueue(account, command);
  }

  /** Holds back the sender's commands, because its open goes to Redis by another way. */
  block(sender: Source): void {
    this.#account(sender).blocked = true;
  }

  unblock(sender: Source): void {
    const account = this.#account(sender);
    account.blocked = false;
    this.#refill(account);
  }

  /** Forgets a blocked sender, whose open will never be sent. */
  discard(sender: Source): void {
    this.#resize(-(this.#accounts.get(sender)?.overflow?.length ?? 0));
    this.#accounts.delete(sender);
  }

  /** Takes this backlog out of the total. It must not be used again. */
  abandon(): void {
    this.#resize(-this.#size);
  }

  /** Begins a batch. */
  takeKeepAlives(): Commands {
    const taken: Commands = [];
    for (const [sender, command] of this.#keepAlives) {
      if (taken.length === BATCH_KEEPALIVES) break;
      this.#keepAlives.delete(sender);
      taken.push({ sender, command });
    }
    return taken;
  }

  /** Ends a batch, with the head of the line. */
  addTo(taken: Commands): void {
    for (let room = BATCH_COMMANDS; room > 0; ) {
      const entry = this.#line.shift();
      if (!entry) return;
      const [account, command] = entry;
      const size = sizeOf(command);
      this.#resize(-size);
      room -= command.type === "close" ? 1 + account.sender.requestCount : size;
      // A request for many names is long, and costs in proportion.
      if (command.type === "acquire") room -= kindAsJson(command.request.name, command.request.kind).length >> 6;
      taken.push({ sender: account.sender, command });
      account.inLine--;
      this.#refill(account);
    }
  }

  #account(sender: Source): Account {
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
      account.overflow ??= new Queue();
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
  return command.type === "open" ? 1 + command.requests.length : 1;
}
