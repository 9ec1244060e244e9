import type { Command } from "commander";
import { addConnectionFlags, type ConnectionFlags, withClient } from "../connection.js";
import { CommandError, Exit } from "../exit.js";
import { printable } from "../printable.js";
import { asJson } from "../table.js";
import { changeAsLine } from "./format.js";

export function addWatch(program: Command): void {
  const command = program
    .command("watch")
    .description("print the state of locks, and then each change")
    .argument("[name]", "one lock; every lock if not given")
    .option("--prefix <text>", "only names that start with this text")
    .option("--json", "print a line of JSON for each change")
    .action((name: string | undefined, flags: ConnectionFlags & { prefix?: string; json?: boolean }) => {
      if (name !== undefined && flags.prefix !== undefined)
        throw new CommandError("give a name or --prefix, not both", Exit.usage);
      let trouble: string | undefined;
      const onInterrupted = ({ reason, message }: { reason: string; message: string }) => {
        if (reason !== trouble) console.error(printable(`tenure: ${message}; still watching`));
        trouble = reason;
      };
      return withClient(flags, async (client) => {
        for await (const lock of client.watch(name ?? { prefix: flags.prefix ?? "" }, { onInterrupted })) {
          trouble = undefined;
          const line = flags.json ? asJson({ time: new Date(), ...lock }) : changeAsLine(lock);
          // A reader that falls behind slows the watch down, and does not fill this process.
          await new Promise((resolve) => process.stdout.write(`${line}\n`, resolve));
        }
      });
    });
  addConnectionFlags(command);
}
