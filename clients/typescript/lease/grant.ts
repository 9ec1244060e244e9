import type { LockLostError } from "../errors.js";
import type { Lock } from "../lock.js";
import type { Deadline } from "./deadline.js";

export class Grant implements Lock {
  loss: LockLostError | undefined;
  readonly #deadline: Deadline;
  readonly #giveBack: () => Promise<void>;
  #released: Promise<void> | undefined;
  /** Made on first use: it costs more than the rest of a lock cycle. */
  #controller: AbortController | undefined;

  constructor(
    readonly name: string,
    readonly token: bigint,
    deadline: Deadline,
    giveBack: () => Promise<void>,
  ) {
    this.#deadline = deadline;
    this.#giveBack = giveBack;
  }

  get held(): boolean {
    return !this.loss && !this.#released && this.#deadline.check();
  }

  get remainingMs(): number {
    return this.held ? this.#deadline.remainingMs : 0;
  }

  get signal(): AbortSignal {
    if (!this.#controller) {
      this.#controller = new AbortController();
      if (this.loss) this.#controller.abort(this.loss);
    }
    if (!this.#released) this.#deadline.check();
    return this.#controller.signal;
  }

  release(): Promise<void> {
    this.#released ??= this.held ? this.#giveBack() : Promise.resolve();
    return this.#released;
  }

  /** Raises the loss, if the lock was lost before the scope released it. */
  async [Symbol.asyncDispose](): Promise<void> {
    const releasedByHand = this.#released !== undefined;
    await this.release();
    if (this.loss && !releasedByHand) throw this.loss;
  }

  /** Listeners run later, in `announceLoss`, once every lock of the lease has been marked. */
  markLost(loss: LockLostError): void {
    this.loss = loss;
  }

  announceLoss(): void {
    this.#controller?.abort(this.loss);
  }
}
