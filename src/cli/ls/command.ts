import type { Command } from "commander";
import type { LockInfo } from "../../../clients/typescript/index.js";
import { addConnectionFlags, asCommandError, type ConnectionFlags, connectWith } from "../connection.js";
import { locksAsJson, locksAsTable } from "./format.js";

interface LsOptions extends ConnectionFlags {
  json?: boolean;
}

export function addLs(program: Command): void {
  const command = program
    .command("ls")
    .description("list the locks that are held or awaited")
    .argument("[prefix]", "only names that start with this text")
    .option("--json", "print a JSON array")
    .action(async (prefix: string | undefined, options: LsOptions) => {
      const locks = await fetchLocks(prefix, options).catch((error) => Promise.reject(asCommandError(error)));
      console.log(options.json ? locksAsJson(locks) : locksAsTable(locks));
    });
  addConnectionFlags(command);
}

async function fetchLocks(prefix: string | undefined, flags: ConnectionFlags): Promise<LockInfo[]> {
  const client = await connectWith(flags);
  try {
    const locks = [];
    for await (const lock of client.locks({ prefix })) locks.push(lock);
    return locks.sort((a, b) => (a.name < b.name ? -1 : 1));
  } finally {
    await client.close();
  }
}
