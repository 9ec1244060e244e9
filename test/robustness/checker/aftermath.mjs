/** P6: idle clients hold nothing that they did not ask for, and ended leases leave only the keys that may last. */
export function nothingLeft({ violation }) {
  return {
    see({ type, stage, left, t }) {
      if (type !== "leftovers" || left.length === 0) return;
      const what = stage === "idle" ? "locks that nobody holds or awaits" : "keys after every lease ended";
      violation("P6", `${what}: ${left.slice(0, 10).join(", ")}`, { t, name: left[0] });
    },
  };
}

/** Once faults stop, every client is granted a new request and ends every wait. Nothing crashes at any time. */
export function progress({ violation }) {
  const served = new Set();
  const drained = new Set();
  const unrested = new Set();
  let calm;
  let ended = false;
  let last = 0;
  return {
    see(event) {
      const { type, source, t } = event;
      last = t;
      if (type === "calm") calm = event;
      if (type === "end") ended = true;
      if (type === "granted" && event.held && event.asked >= calm?.t) served.add(source);
      if (type === "drained") drained.add(source);
      if (type === "settled") unrested.add(source);
      if (type === "rested") unrested.delete(source);
      if (type === "crash") violation("progress", `${event.who} crashed:\n${event.output}`, { t });
    },

    finish() {
      if (!calm || !ended) violation("progress", "the history stops before the run's end", { t: last });
      for (const id of calm?.clients ?? []) {
        const where = { t: calm.t, clients: [id] };
        if (!served.has(id)) violation("progress", `${id} was granted nothing after the faults`, where);
        else if (!drained.has(id)) violation("progress", `${id} had a wait that never ended`, where);
        else if (unrested.has(id)) violation("progress", `${id} could not close its jobs or its watch`, where);
      }
    },
  };
}
