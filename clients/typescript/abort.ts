const listenersOf = new WeakMap<AbortSignal, Set<() => void>>();

/** One real listener for each signal, since Node warns of a leak when more than ten waits share one. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  let listeners = listenersOf.get(signal);
  if (!listeners) {
    const created = new Set<() => void>();
    signal.addEventListener("abort", () => {
      for (const each of created) each();
    });
    listenersOf.set(signal, created);
    listeners = created;
  }
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/**
 * Starts a task that any of the signals can end early, by rejecting with its reason. `start` returns how to cancel.
 * `AbortSignal.any` would do, but on Node 20 it leaks on a signal that lives long.
 */
export function abortable<Result>(
  signals: (AbortSignal | undefined)[],
  start: (resolve: (result: Result) => void, reject: (error: unknown) => void) => () => void,
): Promise<Result> {
  let stops: (() => void)[] = [];
  return new Promise<Result>((resolve, reject) => {
    for (const signal of signals) signal?.throwIfAborted();
    const cancel = start(resolve, reject);
    const abort = (signal: AbortSignal) => () => {
      reject(signal.reason);
      cancel();
    };
    stops = signals.flatMap((signal) => (signal ? onAbort(signal, abort(signal)) : []));
  }).finally(() => {
    for (const stop of stops) stop();
  });
}

/** Stops waiting for work that cannot be cancelled. */
export function unlessAborted<Result>(
  signals: (AbortSignal | undefined)[],
  work: Result | PromiseLike<Result>,
): Promise<Result> {
  const promise = Promise.resolve(work);
  // A signal that has already aborted would leave its failure unhandled.
  promise.catch(() => {});
  return abortable(signals, (resolve, reject) => {
    promise.then(resolve, reject);
    return () => {};
  });
}
