export function percentile(values, fraction) {
  const sorted = Float64Array.from(values).sort();
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * fraction))];
}

export function median(values) {
  const sorted = Float64Array.from(values).sort();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Jain's index: 1 when all got the same share, and 1/n when one got everything. */
export function fairness(shares) {
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  return sum(shares) ** 2 / (shares.length * sum(shares.map((share) => share ** 2)));
}
