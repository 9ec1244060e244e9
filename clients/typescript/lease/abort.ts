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
