import { UNSEEN_BREAK } from "./clients.mjs";

/** The client signals a loss this long before Redis can free the lock. */
const MARGIN_MS = 100;

/** P1: nobody sees `held`, or has yet to be told of a loss, once another has been granted the name. */
export function exclusion({ clients, violation, excuse }) {
  /** By name, the grants that have not been seen to end. */
  const open = new Map();

  function granted(event) {
    const others = open.get(event.name) ?? [];
    for (const other of others) other.next ??= event;
    open.set(event.name, [...others, { grant: event }]);
  }

  function stillHeld(event, hold) {
    if (!hold.next || hold.judged) return;
    const { source, name, token, t } = event;
    if (clients.missedBreak(source, hold.next.t, t)) {
      if (!hold.excused) excuse(UNSEEN_BREAK);
      hold.excused = true;
      return;
    }
    hold.judged = true;
    const text = `two holders: ${source} still held token ${token} ${since(hold.next, t)}`;
    violation("P1", text, { name, t, clients: [source, hold.next.source] });
  }

  function lost({ source, name, token, t }, { next, judged, excused }) {
    if (!next || judged || excused) return;
    if (clients.missedBreak(source, next.t, t)) return excuse(UNSEEN_BREAK);
    if (clients.stalled(source, next.t - MARGIN_MS, t))
      return excuse("a late loss signal in a paused or starved process");
    const text = `late signal: ${source} was told that it had lost token ${token} ${since(next, t)}`;
    violation("P1", text, { name, t, clients: [source, next.source] });
  }

  return {
    see(event) {
      const { type, name } = event;
      if (type === "granted" && event.held) granted(event);
      if (type === "gone") {
        for (const [key, holds] of open)
          open.set(
            key,
            holds.filter((hold) => hold.grant.source !== event.client),
          );
      }
      if (type !== "held" && type !== "released" && type !== "lost") return;
      const holds = open.get(name) ?? [];
      const hold = holds.find(({ grant }) => grant.source === event.source && grant.token === event.token);
      if (!hold) return;
      if (type === "lost") lost(event, hold);
      else stillHeld(event, hold);
      if (type !== "held") holds.splice(holds.indexOf(hold), 1);
    },
  };
}

function since(next, t) {
  return `${(t - next.t).toFixed(1)} ms after ${next.source} was granted token ${next.token}`;
}
