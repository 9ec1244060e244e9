const PANELS = [
  ["256 names in flight", "perSecond", "lock cycles a second"],
  ["One cycle at a time", "perSecond", "lock cycles a second"],
  ["32 clients on one lock, 1 ms hold", "p99WaitMs", "p99 wait in ms, so shorter is better"],
];
const [WIDTH, LEFT, LONGEST, ROW] = [720, 170, 470, 20];

/** An SVG of the comparisons with peers: a bar for each median, and a line from the lowest round to the highest. */
export function drawChart(results) {
  const shapes = [];
  let y = 4;
  for (const [title, figure, unit] of PANELS) {
    const rows = Object.entries(results[title]).map(([contender, figures]) => ({ contender, ...figures[figure] }));
    const x = (value) => (LEFT + (LONGEST * value) / Math.max(...rows.map(({ highest }) => highest))).toFixed(1);
    y += ROW;
    shapes.push(`<text x="12" y="${y}"><tspan font-weight="bold">${title}:</tspan> ${unit}</text>`);
    for (const { contender, median, lowest, highest } of rows) {
      y += ROW;
      shapes.push(
        `<text x="${LEFT - 8}" y="${y}" text-anchor="end">${contender}</text>`,
        `<path d="M${LEFT} ${y - 4}H${x(median)}" stroke="${contender === "Tenure" ? "#2563c9" : "#aab3c0"}" stroke-width="14"/>`,
        `<path d="M${x(lowest)} ${y - 4}H${x(highest)}" stroke="#1c2330"/>`,
        `<text x="${x(highest)}" dx="6" y="${y}">${Math.round(median).toLocaleString("en")}</text>`,
      );
    }
    y += ROW / 2;
  }
  const style = 'font-family="sans-serif" font-size="13" fill="#1c2330"';
  const head = `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${y + 4}" ${style}>`;
  return [
    head,
    "<title>Tenure beside its peers</title>",
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...shapes,
    "</svg>\n",
  ].join("\n");
}
