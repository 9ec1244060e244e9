/** For the sweep that finds a hold to be over. */
const SWEEP_MS = 1_000;

/** Nobody sees `held` for longer than the maximum hold plus the TTL. */
export function maximumHolds({ clients, violation }) {
  const grants = new Map();
  return {
    see(event) {
      const { type, name, token, source, t } = event;
      if (type === "granted" && event.maxHoldMs) grants.set(token, event);
      const grant = (type === "held" || type === "released") && grants.get(token);
      if (!grant || t <= grant.t + grant.maxHoldMs + clients.ttlOf(source) + SWEEP_MS) return;
      grants.delete(token);
      const text = `${source} held token ${token} for ${(t - grant.t).toFixed()} ms, with a maximum of ${grant.maxHoldMs}`;
      violation("maximum hold", text, { name, t, clients: [source] });
    },
  };
}
