import { BATCH_COMMANDS } from "./backlog.js";
import type { Peer } from "./frame.js";
import { type Limits, overLimit } from "./limits.js";
import type { Refusal } from "./refusal.js";
import type { LockRequest } from "./request-table.js";
import type { Session } from "./session.js";

export function listsGrants(requests: LockRequest[]): boolean {
  return requests.some((request) => request.token !== undefined);
}

/** A large open is turned away first, and a holder's last. A holder with few locks never is. */
export function checkBacklog(limits: Limits, size: number, requests: LockRequest[]): Refusal | undefined {
  if (size < limits.backlog) return undefined;
  const large = requests.length > BATCH_COMMANDS;
  const overTwice = size >= 2 * limits.backlog;
  const refused = listsGrants(requests) ? large && overTwice : large || overTwice;
  return refused ? overLimit(limits, "backlog") : undefined;
}

/**
 * Streams let in past a limit because they say that they hold locks. Only Redis can tell whether they do, so each is
 * judged by the answer to its open. A lease keeps one such stream at most.
 */
export class ProvisionalStreams {
  readonly #byLease = new Map<string, Session>();

  /** Returns the `send` to use in place of the peer's. */
  watch(peer: Peer, session: () => Session, requests: LockRequest[], refusal: Refusal): Peer["send"] {
    const listed = new Set(requests.filter(({ token }) => token !== undefined).map(({ id }) => id));
    return (frame) => {
      // First, so that a client hears of what it has lost.
      peer.send(frame);
      if (!frame.opened) return;
      if (frame.granted.some(({ id }) => listed.has(id))) this.#keep(session(), refusal);
      // Not at once, since the session may be flushing because it is about to end.
      else queueMicrotask(() => session().end(refusal));
    };
  }

  forget(session: Session): void {
    if (this.#byLease.get(session.leaseId) === session) this.#byLease.delete(session.leaseId);
  }

  #keep(session: Session, refusal: Refusal): void {
    this.#byLease.get(session.leaseId)?.end(refusal);
    this.#byLease.set(session.leaseId, session);
  }
}
