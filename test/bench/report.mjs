import { median } from "./statistics.mjs";

/** Every figure so far, by title, contender and name. */
export const results = {};

/** Takes turns among the contenders, so that a slow spell of the machine falls on all of them. */
export async function interleave(contenders, rounds, measure) {
  const samples = Object.fromEntries(contenders.map((contender) => [contender, []]));
  for (let round = 0; round < rounds; round++) {
    for (const contender of contenders) samples[contender].push(await measure(contender));
  }
  return samples;
}

/** Prints each figure's median and range, and returns the medians. */
export function summarize(title, samples) {
  const medians = {};
  const table = {};
  results[title] = {};
  for (const [contender, rounds] of Object.entries(samples)) {
    medians[contender] = {};
    table[contender] = {};
    results[title][contender] = {};
    for (const figure of Object.keys(rounds[0])) {
      const values = rounds.map((round) => round[figure]);
      const [lowest, highest] = [Math.min(...values), Math.max(...values)];
      results[title][contender][figure] = { median: median(values), lowest, highest };
      medians[contender][figure] = median(values);
      const range = values.length > 1 ? ` (${show(lowest)} to ${show(highest)})` : "";
      table[contender][figure] = show(median(values)) + range;
    }
  }
  console.log(`\n${title}`);
  console.table(table);
  return medians;
}

export function verdict(what, value, { atLeast, atMost }) {
  const met = atLeast === undefined ? value <= atMost : value >= atLeast;
  const target = atLeast === undefined ? `at most ${atMost}` : `at least ${atLeast}`;
  console.log(`${met ? "met   " : "MISSED"} ${what}: ${show(value)} (target: ${target})`);
}

function show(value) {
  return value >= 100 || Number.isInteger(value) ? Math.round(value).toLocaleString("en") : value.toPrecision(3);
}
