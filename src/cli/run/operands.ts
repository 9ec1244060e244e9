import { type Bytes, CR_AT_END, givenArguments, requireText, toBytes, toText } from "../bytes.js";
import { CommandError, Exit } from "../exit.js";
import { quoted } from "../printable.js";

export const USAGE = "NAME... [options] -- COMMAND...";
export const NEEDS_DASHES = `write the names, then "--", then the command: tenure run ${USAGE}`;

export interface Operands {
  names: string[];
  argv: Bytes[];
}

/** Tells the names from the command. `script` is the value of `-c`. */
export function splitOperands(words: string[], script: string | undefined): Operands {
  const { names, argv } = script === undefined ? aroundDashes(words) : withShell(words, script);
  const name = names.find((each) => each.endsWith("\r"));
  if (name) throw usage(`the name ${quoted(name)} ${CR_AT_END}`);
  return { names: [...new Set(names)], argv };
}

/** Without the dashes, `run NAME make -n` would take the `-n` for itself and really build. */
function aroundDashes(words: string[]): Operands {
  const given = givenArguments();
  const dashes = given.indexOf("--");
  const after = dashes < 0 ? 0 : given.length - dashes - 1;
  let names = words.slice(0, Math.max(words.length - after, 0));
  let length = after;
  // Names that look like flags: `run -- -name -- COMMAND`.
  if (names.length === 0 && words.includes("--")) {
    names = words.slice(0, words.indexOf("--"));
    length = words.length - names.length - 1;
  }
  if (dashes < 0 && words.length === 1 && /^\d+$/.test(words[0] as string)) {
    throw usage(`a lock is held for one command, and not by a file descriptor as in flock; ${NEEDS_DASHES}`);
  }
  if (dashes >= 0 && names.length > 0 && length === 0) throw usage('missing required argument: a command after "--"');
  if (names.length === 0 || length === 0) throw usage(NEEDS_DASHES);
  requireText(given.slice(0, -length));
  return { names, argv: given.slice(-length) };
}

function withShell(names: string[], script: string): Operands {
  // Or `run NAME python3 -c CODE` would lock "python3", and give the code to a shell.
  if (names.length !== 1) throw usage(`-c takes one name, and the command in one argument. Otherwise ${NEEDS_DASHES}`);
  const given = givenArguments();
  // The script is an argument of its own, or follows its flag, which is ASCII, in the same one.
  const isFlag = (word: Bytes) => /^(-[a-zA-Z]*c|--command(=|$))/.test(word);
  const apart = given.findLastIndex((word, at) => toText(word) === script && isFlag(given[at - 1] ?? ""));
  const at = apart >= 0 ? apart : given.findLastIndex((word) => isFlag(word) && toText(word).endsWith(script));
  const word = given[at] as Bytes;
  requireText(given.toSpliced(at, 1));
  return {
    names,
    argv: [toBytes(process.env.SHELL || "/bin/sh"), "-c", word.slice(toText(word).length - script.length)],
  };
}

function usage(message: string): CommandError {
  return new CommandError(message, Exit.usage);
}
