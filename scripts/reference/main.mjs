// `npm run reference`: writes docs/reference from the source. With --check it writes nothing, and fails if a page is stale.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../checkout.mjs";
import { goReference } from "./go.mjs";
import { contentsOf, table } from "./markdown.mjs";
import { outputOf } from "./output.mjs";
import { protocolReference } from "./protocol.mjs";
import { typescriptReference } from "./typescript.mjs";

const FOLDER = "docs/reference";
const NOTICE = "`npm run reference` writes this from the source. To change it, edit the doc comments there.";
const JAVA_SOURCES = ["clients/java/src/main/java", "clients/java/spring-boot-starter/src/main/java"];

const PAGES = [
  { file: "typescript.md", title: "TypeScript", guide: "../typescript.md", body: typescriptReference },
  {
    file: "python.md",
    title: "Python",
    guide: "../../clients/python/README.md",
    body: () => outputOf("python3", ["-X", "utf8", "scripts/reference/python.py", "clients/python/src"]),
  },
  { file: "go.md", title: "Go", guide: "../../clients/go/README.md", body: goReference },
  {
    file: "java.md",
    title: "Java",
    guide: "../../clients/java/README.md",
    body: () => outputOf("java", ["-XX:TieredStopAtLevel=1", "scripts/reference/JavaReference.java", ...JAVA_SOURCES]),
  },
  { file: "grpc.md", title: "gRPC", guide: "../protocol.md", body: protocolReference },
];

function index() {
  const rows = PAGES.map(({ file, title, guide }) => [`[${title}](${file})`, `[Guide](${guide})`]);
  const about = "Every public name of the SDKs and the protocol, with its signature and its doc comment.";
  return ["# API reference", about, table(["Reference", "With examples"], rows), NOTICE];
}

function page({ title, guide, body }) {
  const text = body().trim();
  return [`# ${title} reference`, `For examples, read [the guide](${guide}).\n${NOTICE}`, contentsOf(text), text];
}

const check = process.argv.includes("--check");
for (const [file, blocks] of [["README.md", index()], ...PAGES.map((each) => [each.file, page(each)])]) {
  const [path, text] = [join(ROOT, FOLDER, file), `${blocks.join("\n\n")}\n`];
  if (existsSync(path) && readFileSync(path, "utf8") === text) continue;
  if (check) {
    console.error(`${FOLDER}/${file} is out of date: run \`npm run reference\``);
    process.exitCode = 1;
  } else {
    mkdirSync(join(ROOT, FOLDER), { recursive: true });
    writeFileSync(path, text);
    console.log(`changed: ${FOLDER}/${file}`);
  }
}
