import { UNSEEN_BREAK } from "./clients.mjs";
import { isExclusive } from "./exclusion.mjs";

/** P2: no token of a name is given twice, and a later grant has a higher one. */
export function risingTokens({ clients, violation, excuse }) {
  const names = new Map();
  return {
    see(event) {
      if (event.type !== "granted") return;
      const { name, token, source, t } = event;
      if (!names.has(name)) names.set(name, { seen: new Set(), rises: [], exclusiveRises: [] });
      const { seen, rises, exclusiveRises } = names.get(name);
      const repeated = seen.has(token);
      seen.add(token);
      if (isExclusive(event) && !(token <= exclusiveRises.at(-1)?.token)) exclusiveRises.push({ token, t, source });
      if (rises.length === 0 || token > rises.at(-1).token) return void rises.push({ token, t, source });

      const higher = rises.find((rise) => rise.token >= token);
      const where = { name, t, clients: [source, higher.source] };
      if (repeated) return violation("P2", `repeated token: ${source} was given ${token} again`, where);
      // A grant that was asked for earlier may really be the earlier one, and only have been read late. If it was read
      // as held after a conflicting one, that is two holders, which one limit allows.
      if (event.asked < higher.t) {
        const rival = isExclusive(event) ? higher : exclusiveRises.find((rise) => rise.token > token);
        if (!event.held || !rival) return;
        if (clients.missedBreak(source, rival.t, t)) return excuse(UNSEEN_BREAK);
      }
      violation("P2", `lower token: ${source} was given ${token} after ${higher.source} had ${higher.token}`, where);
    },
  };
}
