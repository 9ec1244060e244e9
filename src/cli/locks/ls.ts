import type { Command } from "commander";
import { addConnectionFlags, type ConnectionFlags, withClient } from "../connection.js";
import { asJson } from "../table.js";
import { locksAsTable } from "./format.js";

interface LsOptions extends ConnectionFlags {
  json?: boolean;
}

export function addLs(program: Command): void {
  const command = program
    .command("ls")
    .description("list the locks that are held or awaited")
    .argument("[prefix]", "only names that start with this text")
    .option("--json", "print a JSON array")
    .action((prefix: string | undefined, options: LsOptions) =>
      withClient(options, async (client) => {
        const locks = [];
        for await (const lock of client.locks({ prefix })) locks.push(lock);
        locks.sort((a, b) => (a.name < b.name ? -1 : 1));
        console.log(options.json ? asJson(locks) : locksAsTable(locks));
      }),
    );
  addConnectionFlags(command);
}
