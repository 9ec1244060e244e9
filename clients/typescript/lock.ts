/** One grant of one lock. */
export interface Lock extends AsyncDisposable {
  readonly name: string;
  /** Higher than that of every earlier grant of this name. Pass it to storage with each write. */
  readonly token: bigint;
  /** Read from the clock each time. Once false, it stays false. */
  readonly held: boolean;
  /** How long the lock is sure to be held if nothing more is heard. A broken connection can shorten it. */
  readonly remainingMs: number;
  /** Aborts, with a `LockLostError`, when the lock is lost. A release does not abort it. */
  readonly signal: AbortSignal;
  /** Never rejects, and is harmless to repeat. In an outage it resolves early, and the client keeps trying. */
  release(): Promise<void>;
}
