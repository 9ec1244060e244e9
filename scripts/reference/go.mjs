// Turns the text of `go doc -all` into Markdown.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "../checkout.mjs";
import { codeBlock, plain } from "./markdown.mjs";
import { outputOf } from "./output.mjs";

const SDK = join(ROOT, "clients/go");
const NOT_PUBLIC = /^(conformance|examples|internal|tools)\//;
/** It starts at the margin, and goes on through lines that start with a tab or close a bracket. */
const DECLARATION = /^((?:const|var|func|type) .*\n(?:[\t)}].*\n|\n(?=\t))*)/m;
const HEADINGS = { CONSTANTS: "### Constants", VARIABLES: "### Variables", FUNCTIONS: "### Functions", TYPES: "" };

export function goReference() {
  const files = readdirSync(SDK, { recursive: true }).filter((file) => file.endsWith(".go") && !NOT_PUBLIC.test(file));
  return [...new Set(files.map(dirname))].sort().map(describePackage).join("\n\n");
}

function describePackage(folder) {
  // Outside module mode it downloads nothing, but it does not know the import path either.
  const env = { ...process.env, GO111MODULE: "off" };
  const text = outputOf("go", ["doc", "-all", "."], { cwd: join(SDK, folder), env });
  const [, module] = /^module (.*)/m.exec(readFileSync(join(SDK, "go.mod"), "utf8"));
  const blocks = text
    .replace(/^package .*\n/, "")
    .split(DECLARATION)
    .flatMap((part, index) => {
      if (index % 2 === 1) return [part.startsWith("type ") && `### ${part.split(/[\s[]/)[1]}`, codeBlock("go", part)];
      // Only the package's own comment is not indented.
      const prose = plain(index === 0 ? part : part.replace(/^ {4}/gm, ""));
      return prose.replace(/^[A-Z]+$/gm, (word) => HEADINGS[word] ?? word).trim();
    });
  return [`## ${join(module, folder)}`, ...blocks.filter(Boolean)].join("\n\n");
}
