import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Replay } from "./traces/replay.mjs";

const DIRECTORY = new URL("../traces/", import.meta.url);
const files = readdirSync(DIRECTORY).filter((file) => file.endsWith(".trace"));

function casesOf(file) {
  const cases = [];
  for (const [index, text] of readFileSync(new URL(file, DIRECTORY), "utf8").split("\n").entries()) {
    const line = text.replace(/#.*/, "").trim();
    if (line.startsWith("== ")) cases.push({ title: line.slice(3), steps: [] });
    else if (line) cases.at(-1).steps.push({ line, place: `${file}:${index + 1}` });
  }
  return cases;
}

test("there are traces", () => expect(files).not.toEqual([]));

describe.each(files)("%s", (file) => {
  for (const { title, steps } of casesOf(file)) {
    test(title, async () => {
      const replay = new Replay();
      for (const { line, place } of steps) {
        await replay.step(line).catch((cause) => {
          throw new Error(`${place}: ${line}: ${cause.message}`, { cause });
        });
      }
    });
  }
});
