// A nested `tenure run` has a lease of its own, so its request's value names the runs that wait for it.

export const valueInside = (pids: number[]) => `inside ${pids.join(" ")}`;

/** Empty for any other value. */
export const enclosingPids = ({ value = "" }: { value?: string }): number[] =>
  /^inside( \d+)+$/.test(value) ? value.split(" ").slice(1).map(Number) : [];
