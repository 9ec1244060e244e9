import type { LockLostError } from "../errors.js";
import type { Lock } from "../lock.js";
import type { Deadline } from "./deadline.js";

export class Grant implements Lock {
  loss: LockLostError | undefined;
  readonly #deadline: Deadline;
  readonly #giveBack: () => Promise<void>;
  #released: Promise<void> | undefined;
  /** Set while a revoked grant is still in Redis, so that its holder has time to stop. */
  #cutoff: Deadline | undefined;
  /** Made on first use: it costs more than the rest of a lock cycle. */
  #controller: AbortController | undefined;

  constructor(
    readonly names: readonly string[],
    readonly token: bigint,
    deadline: Deadline,
    giveBack: () => Promise<void>,
  ) {
    this.#deadline = deadline;
    this.#giveBack = giveBack;
  }

  get name(): string {
    return this.names[0] as string;
  }

  get held(): boolean {
    // The deadline first: reading it can bring news of a loss.
    return !this.#released && this.#deadline.check() && !this.loss;
  }

  get remainingMs(): number {
    return this.held || this.#cutoff ? this.sureMs : 0;
  }

  /** How long Redis surely keeps the grant. Reading it tells nobody of a loss. */
  get sureMs(): number {
    return Math.min(this.#deadline.remainingMs, this.#cutoff?.remainingMs ?? Number.POSITIVE_INFINITY);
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
    this.#released ??= this.held || this.#cutoff ? this.#giveBack() : Promise.resolve();
    this.#endCutoff();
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
    this.loss ??= loss;
    this.#endCutoff();
  }

  markRevoked(loss: LockLostError, onCutoff: () => void): void {
    this.loss = loss;
    this.#cutoff = this.#deadline.freeze(onCutoff);
  }

  announceLoss(): void {
    this.#controller?.abort(this.loss);
  }

  #endCutoff(): void {
    this.#cutoff?.clear();
    this.#cutoff = undefined;
  }
}
