/** A watch never goes back, shows each leader's own value, and ends on the true leader. P1 judges the terms. */
export function elections({ violation, count }) {
  const highest = new Map();
  const values = new Map();
  const lastViews = new Map();
  let lastTerm;
  let calm;

  /** A watcher can hear of a term before its leader does. */
  function checkValue({ name, token, value, source, t }) {
    if (!values.has(token)) values.set(token, value);
    if (values.get(token) === value) return;
    violation("election", `token ${token} had the values ${values.get(token)} and ${value}`, {
      name,
      t,
      clients: [source],
    });
  }

  return {
    see(event) {
      const { type, name, token, source, t } = event;
      if (type === "calm") calm = event;
      if (type === "last view") lastViews.set(source, event);
      if (type === "granted" && event.last) lastTerm = event;
      if (type === "granted" && event.value !== undefined) checkValue(event);
      if (type !== "leader" || token === null) return;
      count("leaders seen by watchers");
      checkValue(event);
      if (token < highest.get(source)) {
        violation("election", `${source} saw token ${token} lead after ${highest.get(source)}`, {
          name,
          t,
          clients: [source],
        });
      } else highest.set(source, token);
    },

    finish() {
      if (values.size === 0) return;
      for (const id of calm?.clients ?? []) {
        const { token, name, t = calm.t } = lastViews.get(id) ?? {};
        if (lastTerm && token === lastTerm.token) continue;
        const text = `${id}'s watch ended on ${token ?? "nobody"}, and the last leader was ${lastTerm?.token ?? "never elected"}`;
        violation("election", text, { name, t, clients: [id] });
      }
    },
  };
}
