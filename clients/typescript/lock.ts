/** One grant of one lock, or of several at once. */
export interface Lock extends AsyncDisposable {
  /** The first of `names`. */
  readonly name: string;
  readonly names: readonly string[];
  /** Higher than that of every earlier grant of this name. Pass it to storage with each write. */
  readonly token: bigint;
  /** False if others may hold the lock too. The token then fences nothing, and the guards refuse it. */
  readonly exclusive: boolean;
  /**
   * Read from the clock each time. Once false, it stays false. Reading it, `remainingMs` or `signal` straight after a
   * stall of over two thirds of the drop grace loses the lock, since the connection may have broken meanwhile.
   */
  readonly held: boolean;
  /**
   * How long nobody else can be granted the lock, if nothing more is heard. A broken connection can shorten it. After a
   * revocation, a maximum hold or a close of the client, it is the time left to stop the work.
   */
  readonly remainingMs: number;
  /** Aborts, with a `LockLostError`, when the lock is lost. A release does not abort it. */
  readonly signal: AbortSignal;
  /** Never rejects, and is harmless to repeat. In an outage it resolves early, and the client keeps trying. */
  release(): Promise<void>;
}
