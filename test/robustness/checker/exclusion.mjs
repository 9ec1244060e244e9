import { LATE_SIGNAL, MARGIN_MS, UNSEEN_BREAK } from "./clients.mjs";

export const isExclusive = ({ mode, limit }) => mode !== "shared" && limit === undefined;

function conflict(members) {
  const grants = members.map((member) => member.hold.grant);
  const weight = grants.reduce((sum, grant) => sum + (grant.weight ?? 1), 0);
  return grants.length > 1 && grants.some((grant) => isExclusive(grant) || weight > grant.limit);
}

/**
 * P1: nobody sees `held`, or has yet to be told of a loss, once a grant has been made that leaves it no room. Each grant
 * starts a crowd: those that held the name at that moment. An earlier holder joins it on being seen again.
 */
export function exclusion({ clients, violation, excuse }) {
  /** By name, the grants that have not been seen to end. */
  const open = new Map();

  function granted(event) {
    const others = open.get(event.name) ?? [];
    const hold = { grant: event, crowds: [] };
    const crowd = { next: event, members: [{ hold }] };
    for (const other of others) other.crowds.push(crowd);
    open.set(event.name, [...others, hold]);
  }

  function limitFor({ type, source, t }, next) {
    if (clients.missedBreak(source, next.t, t)) return UNSEEN_BREAK;
    if (type === "lost" && clients.stalled(source, next.t - MARGIN_MS, t)) return LATE_SIGNAL;
  }

  /** Returns whether the hold must face this crowd again: an excuse can run out while it is still held. */
  function join(event, hold, crowd) {
    if (hold.judged || (event.type === "lost" && hold.excused)) return false;
    const limit = limitFor(event, crowd.next);
    crowd.members = [...crowd.members.filter((member) => member.hold !== hold), { hold, limit }];
    if (conflict(crowd.members.filter((member) => !member.limit)) && !limit) {
      hold.judged = true;
      report(event, crowd);
    } else if (conflict(crowd.members)) {
      for (const member of crowd.members.filter((each) => each.limit && !each.hold.excused)) {
        member.hold.excused = true;
        excuse(member.limit);
      }
    }
    return limit !== undefined;
  }

  function report({ type, source, name, token, t }, { next, members }) {
    const since = `${(t - next.t).toFixed(1)} ms after ${next.source} was granted token ${next.token}`;
    const what = next.limit ? `over the limit of ${next.limit}` : "two holders";
    const text =
      type === "lost"
        ? `late signal: ${source} was told that it had lost token ${token} ${since}`
        : `${what}: ${source} still held token ${token} ${since}`;
    violation("P1", text, { name, t, clients: members.map((member) => member.hold.grant.source) });
  }

  return {
    see(event) {
      const { type, name } = event;
      if (type === "granted" && event.held) granted(event);
      if (type === "gone") {
        const lives = (hold) => hold.grant.source !== event.client;
        for (const [key, holds] of open) open.set(key, holds.filter(lives));
      }
      if (type !== "held" && type !== "released" && type !== "lost") return;
      const holds = open.get(name) ?? [];
      const hold = holds.find(({ grant }) => grant.source === event.source && grant.token === event.token);
      if (!hold) return;
      hold.crowds = hold.crowds.filter((crowd) => join(event, hold, crowd));
      if (type !== "held") holds.splice(holds.indexOf(hold), 1);
    },
  };
}
