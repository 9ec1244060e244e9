import { UNSEEN_BREAK } from "./clients.mjs";

/** P2: no token of a name is given twice, and a later grant has a higher one. */
export function risingTokens({ clients, violation, excuse }) {
  const names = new Map();
  return {
    see(event) {
      if (event.type !== "granted") return;
      const { name, token, source, t } = event;
      if (!names.has(name)) names.set(name, { seen: new Set(), rises: [] });
      const { seen, rises } = names.get(name);
      const repeated = seen.has(token);
      seen.add(token);
      if (rises.length === 0 || token > rises.at(-1).token) return void rises.push({ token, t, source });

      const higher = rises.find((rise) => rise.token >= token);
      const where = { name, t, clients: [source, higher.source] };
      if (repeated) return violation("P2", `repeated token: ${source} was given ${token} again`, where);
      // A grant that was asked for earlier may really be the earlier one, and only have been read late. If it was read
      // as held, that is two holders, which one limit allows.
      if (event.asked < higher.t) {
        if (!event.held) return;
        if (clients.missedBreak(source, higher.t, t)) return excuse(UNSEEN_BREAK);
      }
      violation("P2", `lower token: ${source} was given ${token} after ${higher.source} had ${higher.token}`, where);
    },
  };
}
