import { median } from "./statistics.mjs";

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
  for (const [contender, results] of Object.entries(samples)) {
    medians[contender] = {};
    table[contender] = {};
    for (const figure of Object.keys(results[0])) {
      const values = results.map((result) => result[figure]);
      medians[contender][figure] = median(values);
      const range = values.length > 1 ? ` (${show(Math.min(...values))} to ${show(Math.max(...values))})` : "";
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
  return value >= 100 ? Math.round(value).toLocaleString("en") : value.toPrecision(3);
}
