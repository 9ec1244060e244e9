// Lists what each entry of package.json's `exports` gives, from the declarations in dist/.
import { createRequire } from "node:module";
import { join } from "node:path";
import { isConstructorDeclaration, isIdentifier, isVariableDeclaration } from "typescript/ast";
import { API, ModifierFlags, SymbolFlags } from "typescript/sync";
import { ROOT } from "../checkout.mjs";
import { codeBlock } from "./markdown.mjs";

const require = createRequire(join(ROOT, "package.json"));
const NAMED =
  SymbolFlags.Interface |
  SymbolFlags.TypeAlias |
  SymbolFlags.Class |
  SymbolFlags.Enum |
  SymbolFlags.BlockScopedVariable;

export function typescriptReference() {
  const { name, exports } = require("./package.json");
  const entries = Object.entries(exports)
    .filter(([, { types }]) => types)
    .map(([path, { types }]) => ({ specifier: name + path.slice(1), file: join(ROOT, types) }));
  const api = new API({ cwd: ROOT });
  try {
    const program = api.createProgram(
      entries.map(({ file }) => file),
      { types: [] },
    );
    return describeEntries(entries, program).join("\n\n");
  } finally {
    api.close();
  }
}

function describeEntries(entries, program) {
  const { checker } = program.getProject();
  const resolve = (symbol) => (symbol?.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
  const exportsOf = (file) => checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)));
  const exported = new Set(entries.flatMap(({ file }) => exportsOf(file).map(resolve)));
  const firstShownIn = new Map();

  /** Adds to `found` each of the package's own types that `node` mentions and no entry exports. */
  function findUnexported(node, found) {
    const symbol = isIdentifier(node) && resolve(checker.getSymbolAtLocation(node));
    if (symbol?.flags & NAMED && !exported.has(symbol) && declarationsOf(symbol).every(isOurs)) found.add(symbol);
    node.forEachChild((child) => findUnexported(child, found));
  }

  return entries.flatMap(({ specifier, file }) => {
    const [values, unexported] = [require(specifier), new Set()];
    const describe = (symbol) =>
      declarationsOf(symbol)
        .map((node) => {
          const hidden = [...(node.members ?? [])].filter((member) => isHidden(member, symbol.name in values));
          node.forEachChild((child) => void (hidden.includes(child) || findUnexported(child, unexported)));
          return textOf(node, hidden);
        })
        .join("\n");
    const symbols = exportsOf(file)
      .map(resolve)
      .sort((a, b) => (a.name < b.name ? -1 : 1));
    const blocks = symbols.flatMap((symbol) => {
      const earlier = firstShownIn.get(symbol);
      if (!earlier) firstShownIn.set(symbol, specifier);
      return [`### ${symbol.name}`, earlier ? `The same as in \`${earlier}\`.` : codeBlock("ts", describe(symbol))];
    });
    const helpers = [];
    // The set grows while it is read, since these mention others in turn.
    for (const symbol of unexported) helpers.push(describe(symbol));
    const note = "The declarations above also mention these types, which cannot be imported:";
    if (helpers.length > 0) blocks.push("### Other types", note, codeBlock("ts", helpers.join("\n")));
    return [`## ${specifier}`, ...blocks];
  });
}

const declarationsOf = (symbol) =>
  symbol.declarations
    .map((handle) => handle.resolve())
    .map((node) => (isVariableDeclaration(node) ? node.parent.parent : node));

const isOurs = (node) => node.getSourceFile().fileName.startsWith(join(ROOT, "dist/"));

/** A class that is exported only as a type gives no way to its constructor or its static members. */
function isHidden(member, isValue) {
  if (member.name?.getText() === "#private" || member.modifierFlags & ModifierFlags.Private) return true;
  return !isValue && (isConstructorDeclaration(member) || Boolean(member.modifierFlags & ModifierFlags.Static));
}

const textOf = (node, hidden) =>
  hidden
    .reduce((text, member) => text.replace(member.getFullText(), ""), node.getFullText())
    .replace(/^(export )?(declare )?/gm, "")
    .replace(/\/\*\* @ts-ignore .*\n/, "")
    .trim();
