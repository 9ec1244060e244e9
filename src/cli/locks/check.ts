import type { Command } from "commander";
import { addConnectionFlags, type ConnectionFlags, withClient } from "../connection.js";
import { Exit } from "../exit.js";
import { asJson } from "../table.js";
import { parseToken } from "./token.js";

export function addCheck(program: Command): void {
  const command = program
    .command("check")
    .description("exit 0 if a token is that of a current grant")
    .argument("<name>", "the lock")
    .argument("<token>", "its fencing token", parseToken)
    .option("--json", "print a JSON object")
    .action((name: string, token: bigint, flags: ConnectionFlags & { json?: boolean }) =>
      withClient(flags, async (client) => {
        const current = await client.checkToken(name, token);
        console.log(flags.json ? asJson({ name, token, current }) : current ? "current" : "not current");
        if (!current) process.exitCode = Exit.no;
      }),
    );
  addConnectionFlags(command);
}
