import { type Command, InvalidArgumentError, Option } from "commander";
import { YEAR_MS } from "../../../clients/typescript/checks.js";
import { addConnectionFlags } from "../connection.js";
import { CommandError, Exit } from "../exit.js";
import { parseTime } from "../time.js";
import type { RunOptions } from "./options.js";

const USAGE = "NAME [options] -- COMMAND...";

export function addRun(program: Command): void {
  const command = program
    .command("run")
    .description("run a command while holding a lock")
    .usage(USAGE)
    .argument("<name>", "the lock")
    .argument("<command...>", "the program and its arguments; no shell reads them")
    .addOption(new Option("-n, --nonblock", "give up at once if the lock is held").conflicts("wait"))
    .option("-w, --wait <time>", "give up after this long", parseTime)
    .option("-E, --conflict-exit-code <code>", "the exit status on giving up", parseStatus, Exit.no)
    .addOption(new Option("-s, --shared", "hold it together with other shared holders").conflicts("limit"))
    .option("--limit <n>", "let up to this many hold it at once", parseCount)
    .option("--weight <n>", "count as this many against the limit", parseCount)
    .option("--max-hold <time>", "end the command if it runs this long", parseTime)
    .option("--once-per <time>", "skip in silence if a run of this name began within this period", parsePeriod)
    .option("--ttl <time>", "how long the lock outlives silence; 10s if not given", parseTime)
    .option("--drop-grace <time>", "how long it outlives a broken connection; TTL/3 if not given", parseTime)
    .action(async (name: string, operands: string[], options: RunOptions) => {
      const argv = commandAfterDashes(operands);
      const { run } = await import("./run.js");
      process.exit(await run(name, argv, options));
    });
  addConnectionFlags(command);
}

/** Without the dashes, `run NAME make -n` would take the `-n` for itself and really build. */
function commandAfterDashes(operands: string[]): string[] {
  const dashes = process.argv.indexOf("--");
  const after = dashes < 0 ? 0 : process.argv.length - dashes - 1;
  if (after === operands.length) return operands;
  // A name that looks like a flag: `run -- -name -- COMMAND`.
  if (after === operands.length + 1 && operands[0] === "--" && operands.length > 1) return operands.slice(1);
  throw new CommandError(`write one name, then "--", then the command: tenure run ${USAGE}`, Exit.usage);
}

function parseCount(text: string): number {
  if (!/^\d{1,9}$/.test(text) || Number(text) < 1) throw new InvalidArgumentError("It must be a whole number from 1.");
  return Number(text);
}

function parsePeriod(text: string): number {
  const periodMs = parseTime(text);
  if (periodMs < 1_000 || periodMs > YEAR_MS) throw new InvalidArgumentError("It must be from 1s to 366d.");
  return periodMs;
}

function parseStatus(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 255) throw new InvalidArgumentError("It must be from 0 to 255.");
  return Number(text);
}
