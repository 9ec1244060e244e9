export const UNSTORED_VALUE = "a value that was not yet stored when its sequence was seeded again";

/** No value is given twice, and a call gets higher values than any that was stored before it was made. */
export function sequences({ recoveries, violation, excuse, count }) {
  /** By name, in order of their last values. */
  const blocks = new Map();
  const seeds = [];
  const suspects = [];

  /** Whether `old` was taken before a recovery, but stored too late for the seed that `fresh` went on from. */
  function missedBySeed(old, fresh) {
    return seeds.some(({ name, from, t, highest }) => {
      const missed = name === old.name && old.asked < t && old.t > from;
      return missed && fresh.t > t && fresh.first > highest && recoveries.between(old.asked, t);
    });
  }

  return {
    see(event) {
      if (event.type === "seed read") {
        count("seeds read");
        seeds.push(event);
      }
      if (event.type !== "numbered") return;
      count("sequence calls");
      if (!blocks.has(event.name)) blocks.set(event.name, []);
      const known = blocks.get(event.name);
      const above = known.slice(known.findLastIndex((block) => block.last < event.first) + 1);
      const rivals = above.filter((block) => block.first <= event.last || block.t < event.asked);
      if (rivals.length > 0) suspects.push({ block: event, rivals: rivals.slice(-100) });
      known.splice(known.findLastIndex((block) => block.last <= event.last) + 1, 0, event);
    },

    finish() {
      for (const { block, rivals } of suspects) {
        const rival = rivals.find((other) => !missedBySeed(other, block) && !missedBySeed(block, other));
        if (!rival) {
          excuse(UNSTORED_VALUE);
          continue;
        }
        const { name, t, source, first, last } = block;
        const what = rival.first <= last ? "repeated value" : "lower value";
        const text = `${what}: ${source} got ${first} to ${last} after ${rival.source} had ${rival.first} to ${rival.last}`;
        violation("sequence", text, { name, t, clients: [source, rival.source] });
      }
    },
  };
}
