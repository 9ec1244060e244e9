// The system says "not found" of a script whose interpreter is missing, and gives a file that it cannot read to sh.
import { constants } from "node:fs";
import { access, lstat, open, stat } from "node:fs/promises";
import { type Bytes, CR_AT_END, toBuffer, toText } from "../bytes.js";
import { CommandError } from "../exit.js";
import { quoted } from "../printable.js";

export const NOT_FOUND = 127;
const CANNOT_RUN = 126;
const HEAD_BYTES = 256;

/** Rejects, with the cause, if the program is sure not to start as it was meant to. */
export async function checkProgram(program: Bytes, searchPath: Bytes = "/usr/bin:/bin"): Promise<void> {
  let paths = [program];
  if (!program.includes("/")) paths = program ? searchPath.split(":").map((each) => `${each || "."}/${program}`) : [];
  let obstacle: string | undefined;
  for (const path of paths) {
    const fault = await accessFault(path);
    if (fault === undefined) {
      const flaw = await scriptFault(await head(path));
      if (flaw) throw failure(program, flaw, CANNOT_RUN);
      return;
    }
    if (fault !== "ENOENT" && (path === program || (await exists(path)))) obstacle ??= fault;
  }
  if (obstacle) throw failure(program, obstacle, CANNOT_RUN);
  throw failure(program, `command not found${await whyNotFound(program)}`, NOT_FOUND);
}

/** For a program that `checkProgram` has passed. */
export function startFailure(program: Bytes, code: string): CommandError {
  const causes: Record<string, string> = {
    ENOENT: "it exists, but its loader or interpreter does not: it may be built for another system",
    ENOEXEC: "it has no #! line, and is no program for this system",
    EACCES: "permission denied",
    E2BIG: "its arguments and variables are too long",
  };
  return failure(program, causes[code] ?? `cannot be run (${code})`, code === "ENOENT" ? NOT_FOUND : CANNOT_RUN);
}

function failure(program: Bytes, cause: string, status: number): CommandError {
  return new CommandError(`${quoted(toText(program))}: ${cause}`, status);
}

async function whyNotFound(program: Bytes): Promise<string> {
  if (program.endsWith("\r")) return `: it ${CR_AT_END}`;
  if (program.includes("/") && (await exists(program))) return ": it is a link to a file that does not exist";
  if (program && (await exists(program))) return ` on PATH; for the one here, write ${quoted(`./${toText(program)}`)}`;
  return /\s|^\w+=/.test(program) ? ": no shell reads the command, unless it is given with -c" : "";
}

async function accessFault(path: Bytes): Promise<string | undefined> {
  try {
    if ((await stat(toBuffer(path))).isDirectory()) return "it is a directory";
    await access(toBuffer(path), constants.X_OK);
    return undefined;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "EACCES") return `permission denied${(await exists(path)) ? ": it is not executable" : ""}`;
    return code === "ENOENT" ? code : `cannot be run (${code})`;
  }
}

async function scriptFault(start: Bytes): Promise<string | undefined> {
  if (start.startsWith("\xef\xbb\xbf")) return "it starts with a byte order mark (BOM); save it without one";
  if (/^(\xff\xfe|\xfe\xff)/.test(start)) return "it is saved as UTF-16; save it as UTF-8";
  const crlf = "it has Windows (CRLF) line endings; save it with LF";
  const [, interpreter, rest = ""] = /^#![ \t]*([^ \t\n]+)[ \t]*([^\n]*)\n/.exec(start) ?? [];
  if (!interpreter) return /^[^\0\n]*\r\n[^\0]*$/.test(start) ? crlf : undefined;
  // Perl, and `env -S`, take a carriage return after a flag for a space.
  const chokes = /sh$/.test(interpreter) || !rest.startsWith("-");
  if (interpreter.endsWith("\r") || (rest.endsWith("\r") && chokes)) return crlf;
  const fault = await accessFault(interpreter);
  const subject = `its #! line names the interpreter ${quoted(toText(interpreter))}`;
  return fault && (fault === "ENOENT" ? `${subject}, which does not exist` : `${subject}: ${fault}`);
}

/** Empty for a program that may be run but not read. */
async function head(path: Bytes): Promise<Bytes> {
  try {
    await using file = await open(toBuffer(path), constants.O_RDONLY | constants.O_NONBLOCK);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(HEAD_BYTES), 0, HEAD_BYTES, 0);
    return buffer.toString("latin1", 0, bytesRead);
  } catch {
    return "";
  }
}

function exists(path: Bytes): Promise<boolean> {
  return lstat(toBuffer(path)).then(
    () => true,
    () => false,
  );
}
