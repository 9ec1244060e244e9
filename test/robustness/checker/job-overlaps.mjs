import { LATE_SIGNAL, MARGIN_MS, UNSEEN_BREAK } from "./clients.mjs";

/** Work with no `index` is producing, which excludes all other work on the job. */
function clash(a, b) {
  if (a.run !== b.run) return "two runs at once";
  if (a.index === undefined || b.index === undefined) return "work beside a producer";
  if (a.index === b.index) return "two claims on one item";
}

/** Runs of a job, and claims on an item, never overlap while both signals are unaborted. */
export function jobOverlaps({ clients, violation, excuse }) {
  /** The latest work of each process on each job, which has one worker there. */
  const open = new Map();
  const suspects = [];
  return {
    see(event) {
      const key = `${event.source} ${event.name}`;
      if (event.type === "gone") for (const [each, work] of open) if (work.source === event.client) open.delete(each);
      if (event.type === "work began") {
        for (const other of open.values()) if (other.name === event.name && clash(other, event)) other.next ??= event;
        open.set(key, { ...event });
      }
      const work = event.type === "working" && open.get(key);
      if (!work?.next) return;
      if (!work.seenAt) suspects.push(work);
      work.seenAt = event.t;
    },

    // A process notes a stall only after it.
    finish() {
      for (const work of suspects) {
        const { name, source, next, seenAt: t } = work;
        // Either may be the one whose claim had ended.
        const stale = work.token < next.token ? source : next.source;
        const from = stale === source ? next.t : work.t;
        if (clients.missedBreak(stale, from, t)) excuse(UNSEEN_BREAK);
        else if (clients.stalled(stale, t - MARGIN_MS, t)) excuse(LATE_SIGNAL);
        else {
          const text = `${clash(work, next)}: ${source} still worked ${(t - next.t).toFixed(1)} ms after ${next.source} began`;
          violation("job", text, { name, t, clients: [source, next.source] });
        }
      }
    },
  };
}
