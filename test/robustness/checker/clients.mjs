/** What the history says of each client process, for the checks that must decide whether a stated limit applies. */
export class Clients {
  #byId = new Map();

  see(event) {
    const { type, source, t } = event;
    if (type === "client") Object.assign(this.#get(source), { ttlMs: event.ttlMs, graceMs: event.graceMs });
    if (type === "stall") this.#get(source).stalls.push({ from: event.from, to: t });
    if (type === "disconnected") this.#get(source).notices.push(t);
    if (type === "fault") for (const id of event.broken ?? []) this.#get(id).breaks.push(t);
  }

  /** Whether the process was paused or starved at some time in the span. */
  stalled(id, from, to) {
    return this.#get(id).stalls.some((stall) => stall.from <= to && stall.to >= from);
  }

  /**
   * Whether the client's lease could have been freed by `freedAt` for a break that it had not seen within a third of
   * its grace, while its own deadline still ran at `believedAt`. Never so with a grace equal to the TTL.
   */
  missedBreak(id, freedAt, believedAt) {
    const { ttlMs, graceMs, breaks, notices } = this.#get(id);
    if (!(graceMs < ttlMs)) return false;
    const noticed = (at) => notices.some((t) => t >= at && t <= at + graceMs / 3);
    // Redis counts in whole milliseconds.
    return breaks.some((at) => freedAt >= at + graceMs - 2 && believedAt <= at + ttlMs && !noticed(at));
  }

  ttlOf(id) {
    return this.#get(id).ttlMs;
  }

  #get(id) {
    if (!this.#byId.has(id)) this.#byId.set(id, { stalls: [], notices: [], breaks: [] });
    return this.#byId.get(id);
  }
}

/** The client signals a loss this long before Redis can free the lock. */
export const MARGIN_MS = 100;

export const LATE_SIGNAL = "a late loss signal in a paused or starved process";
export const UNSEEN_BREAK = "a reset that reached only the coordinator, at the default grace";
