import { type Bytes, isText, toText } from "../bytes.js";

/** What to give to `spawn`. */
export interface Launch {
  argv: string[];
  env: Record<string, string>;
}

/** A shell sets these itself, or acts on them. */
const SHELLS_OWN =
  /^(_|PWD|OLDPWD|SHLVL|IFS|PS\d|OPT(IND|ARG|ERR)|PPID|E?UID|GROUPS|LINENO|S?RANDOM|SECONDS|SHELLOPTS|BASH\w*)=/;
/** Escaped, it stays under Linux's 128 KiB for one variable. */
const PIECES = /.{1,20000}/gs;

/** Node can pass only UTF-8 to a program. Other bytes go escaped to a shell, which then becomes the program. */
export function launchOf(argv: Bytes[], environment: Bytes[]): Launch {
  if (argv.every(isText) && environment.every(isText)) return { argv: argv.map(toText), env: toRecord(environment) };
  // Only what a shell would drop or change goes through the arguments of `env`, which `ps` shows for an instant.
  const isPlain = (entry: Bytes) => /^[A-Za-z_]\w*=/.test(entry) && !SHELLS_OWN.test(entry);
  const plain = environment.filter(isPlain);
  const odd = environment.filter((entry) => !isPlain(entry));
  const exports = plain.filter((entry) => !isText(entry)).map((entry) => `export ${quote(entry)};`);
  // `env` would take a program with a "=" for one more variable.
  const command = argv[0]?.includes("=") ? ["nice", "-n", "0", "--", ...argv] : argv;
  const words = [...odd, ...command].map(quote).join(" ");
  const script = `${exports.join("")} exec /usr/bin/env -u PWD -u OLDPWD -u SHLVL -u _ -- ${words}`;
  const pieces = (script.match(PIECES) ?? []).map((piece, index) => [`TENURE_LAUNCH_${index}`, octal(piece)] as const);
  const names = pieces.map(([name]) => name);
  const decode = `printf %b ${names.map((name) => `"$${name}"`).join(" ")}`;
  return {
    argv: ["/bin/sh", "-c", `eval "unset ${names.join(" ")}; $(${decode})"`],
    env: { ...toRecord(plain.filter(isText)), ...Object.fromEntries(pieces) },
  };
}

function toRecord(environment: Bytes[]): Record<string, string> {
  const split = (entry: string) => [entry.slice(0, entry.indexOf("=")), entry.slice(entry.indexOf("=") + 1)];
  // Of two with one name, programs read the first.
  const entries = environment.map(toText).map(split);
  return { ...Object.fromEntries(entries), ...Object.fromEntries(entries.reverse()) };
}

function quote(word: Bytes): Bytes {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

function octal(bytes: Bytes): string {
  return bytes.replace(/[^ -~]|\\/g, (byte) => `\\0${byte.charCodeAt(0).toString(8).padStart(3, "0")}`);
}
