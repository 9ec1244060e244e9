import { inspect } from "node:util";
import { toDuration } from "../../proto/typescript/duration.js";
import {
  type NextRequest,
  type NextRequest_Seed,
  type NextResponse,
  SequenceServiceService,
} from "../../proto/typescript/gen/tenure/v1/sequence.js";
import { unlessAborted } from "./abort.js";
import { checkCount, checkKeys, checkMs, checkShortName, checkSignal, YEAR_MS } from "./checks.js";
import type { Calls } from "./connection/calls.js";
import { InvalidArgumentError, LockLostError } from "./errors.js";
import type { Locker } from "./locker.js";

/** Database drivers give a large integer as any of these. */
type Highest = bigint | number | string | null;

export interface SequenceOptions {
  /** Reads the highest value in use, or null if there is none. One caller runs it while the others wait. */
  seed(): Highest | PromiseLike<Highest>;
  /** The sequence is forgotten after this long without a call, and is then seeded again. Default: 3 h. */
  idleMs?: number;
}

type Amount = Pick<NextRequest, "count" | "block">;

interface WaitOptions {
  /** Ends the wait for a seed, a recovery or an outage, which otherwise has no limit. */
  signal?: AbortSignal;
}

/** The seedings under way in one client, so that its many callers put one request in the lock's queue. */
export type Seedings = Map<string, Promise<unknown>>;

/** Unique, rising numbers, which can have gaps. The object holds no state, so make one wherever it is needed. */
export class Sequence {
  readonly #host: { client: Locker; calls: Calls; seedings: Seedings };
  readonly #options: SequenceOptions;

  constructor(
    host: { client: Locker; calls: Calls; seedings: Seedings },
    readonly name: string,
    options: SequenceOptions,
  ) {
    checkShortName(name);
    checkKeys(options ?? {}, ["seed", "idleMs"]);
    if (typeof options?.seed !== "function") {
      throw new InvalidArgumentError("a sequence needs seed, a function that reads the highest value in use");
    }
    checkMs("idleMs", options.idleMs, YEAR_MS);
    this.#host = host;
    this.#options = options;
  }

  /** Takes one value. If the call fails, that value may be skipped. */
  async next(options: WaitOptions = {}): Promise<bigint> {
    return await this.#take({ count: 1, block: false }, options);
  }

  /** Takes `count` consecutive values. */
  async nextBlock(count: number, options: WaitOptions = {}): Promise<{ first: bigint; last: bigint }> {
    checkCount("count", count ?? Number.NaN);
    const first = await this.#take({ count, block: true }, options);
    return { first, last: first + BigInt(count - 1) };
  }

  async #take(amount: Amount, options: WaitOptions): Promise<bigint> {
    checkKeys(options, ["signal"]);
    checkSignal(options.signal);
    let first: bigint | undefined;
    while (first === undefined) {
      const answer = await this.#ask(amount, options.signal);
      first = answer.first ?? (await this.#awaitSeed(answer.seedLock as string, amount, options.signal));
    }
    return first;
  }

  /** Resolves with the first value if this caller got one, and otherwise once it is worth asking again. */
  async #awaitSeed(lockName: string, amount: Amount, signal?: AbortSignal): Promise<bigint | undefined> {
    const { seedings } = this.#host;
    const underWay = seedings.get(this.name);
    if (underWay) return await unlessAborted([signal], underWay).then(() => undefined);
    const seeding = this.#seed(lockName, amount, signal).finally(() => seedings.delete(this.name));
    seedings.set(
      this.name,
      seeding.catch(() => {}),
    );
    return await seeding;
  }

  async #seed(lockName: string, amount: Amount, signal?: AbortSignal): Promise<bigint | undefined> {
    const { client, calls } = this.#host;
    const lock = await client.acquire(lockName, { signal });
    try {
      const { first } = await this.#ask(amount, signal);
      if (first !== undefined) return first;
      const highest = await unlessAborted([signal, calls.closed], this.#options.seed());
      const seed = { highest: this.#toSeed(highest), token: lock.token };
      const seeded = await this.#ask(amount, signal, seed).catch((error) => {
        if (!(error instanceof LockLostError)) throw error;
      });
      return seeded?.first;
    } finally {
      void lock.release();
    }
  }

  #ask(amount: Amount, signal?: AbortSignal, seed?: NextRequest_Seed): Promise<NextResponse> {
    const request = { name: this.name, ...amount, idle: toDuration(this.#options.idleMs), seed };
    return this.#host.calls.retrying(SequenceServiceService.next, request, signal);
  }

  /** Undefined is refused: it is more often a missing `return` or a wrong column than an empty table. */
  #toSeed(highest: Highest): bigint {
    if (highest === null) return 0n;
    const exact = typeof highest === "number" ? Number.isSafeInteger(highest) : typeof highest !== "object";
    if (exact && /^\d+$/.test(String(highest)) && BigInt(highest) < 2n ** 63n) return BigInt(highest);
    const found = inspect(highest, { depth: 1, breakLength: Number.POSITIVE_INFINITY });
    throw new InvalidArgumentError(
      `the seed of sequence ${JSON.stringify(this.name)} must be null or an exact integer from 0 to 2^63 - 1, not ${found}`,
    );
  }
}
