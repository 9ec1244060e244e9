export const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);
export const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");

/** Messages travel in gRPC's trailers, which are small. */
const LONGEST_QUOTE = 100;
const LONGEST_LIST = 7;

export function quote(text: string): string {
  return JSON.stringify(text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}...` : text);
}

/** "a, b and c" */
export function list(items: string[], conjunction = "and"): string {
  const shown = items.length > LONGEST_LIST ? [...items.slice(0, 3), "...", ...items.slice(-1)] : items;
  return shown.length < 2 ? shown.join() : `${shown.slice(0, -1).join(", ")} ${conjunction} ${shown.at(-1)}`;
}

/** "1 to 5 and 9", for sorted values. */
export function spans(values: number[], name: (value: number) => string | undefined = String): string {
  const runs: number[][] = [];
  for (const value of values) {
    if (runs.at(-1)?.at(-1) === value - 1) runs.at(-1)?.push(value);
    else runs.push([value]);
  }
  const named = runs.map((run) => run.map((value) => `${name(value)}`));
  return list(named.flatMap((run) => (run.length > 2 ? `${run[0]} to ${run.at(-1)}` : run)));
}
