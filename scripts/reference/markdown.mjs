export const codeBlock = (language, code) => `\`\`\`${language}\n${code.trim()}\n\`\`\``;

export const table = (headings, rows) =>
  [headings, headings.map(() => "---"), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|").replaceAll("\n", " ")).join(" | ")} |`)
    .join("\n");

/** Keeps a plain comment from being read as emphasis or as HTML. Code spans and indented code stay as they are. */
export const plain = (text) => text.replace(/^ {4}.*|`[^`]*`|([*<])/gm, (all, mark) => (mark ? `\\${mark}` : all));

/** As GitHub makes it, for the first heading with this text. */
export const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, "")
    .replaceAll(" ", "-");

/** A line for each section, with a link to each of its names. */
export function contentsOf(markdown) {
  const uses = new Map();
  const sections = [];
  for (const [, level, heading] of markdown.matchAll(/^(#{2,3}) (.*)/gm)) {
    const anchor = anchorOf(heading);
    const earlier = uses.get(anchor) ?? 0;
    uses.set(anchor, earlier + 1);
    if (level === "##") sections.push([]);
    sections.at(-1).push(`[${heading}](#${anchor}${earlier > 0 ? `-${earlier}` : ""})`);
  }
  // One name a line, so that two changes to the API seldom conflict here.
  return sections.map(([section, ...names]) => `- **${section}**\n  ${names.join(",\n  ")}`.trim()).join("\n");
}
