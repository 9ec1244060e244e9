import type { Command } from "commander";
import { addConnectionFlags, type ConnectionFlags, withClient } from "../connection.js";
import { asJson } from "../table.js";
import { detailsAsText } from "./format.js";

export function addInspect(program: Command): void {
  const command = program
    .command("inspect")
    .description("show a lock's holders, and its waiters in order")
    .argument("<name>", "the lock")
    .option("--json", "print a JSON object")
    .action((name: string, flags: ConnectionFlags & { json?: boolean }) =>
      withClient(flags, async (client) => {
        const lock = await client.inspect(name, { most: 1_000 });
        console.log(flags.json ? asJson(lock) : detailsAsText(lock));
      }),
    );
  addConnectionFlags(command);
}
