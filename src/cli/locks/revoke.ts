import type { Command } from "commander";
import type { Client, HolderInfo } from "../../../clients/typescript/index.js";
import { addConnectionFlags, type ConnectionFlags, withClient } from "../connection.js";
import { Exit } from "../exit.js";
import { printable, quoted } from "../printable.js";
import { asJson } from "../table.js";
import { describeHolder } from "./format.js";
import { parseToken } from "./token.js";

const LOOK_INTERVAL_MS = 100;

interface Flags extends ConnectionFlags {
  token?: bigint;
  reason?: string;
  wait: boolean;
  json?: boolean;
}

export function addRevoke(program: Command): void {
  const command = program
    .command("revoke")
    .description("tell a lock's holders to let go, and free it once they have or their time is up")
    .argument("<name>", "the lock")
    .option("--token <token>", "only the grant with this token, so that a newer holder is spared", parseToken)
    .option("--reason <text>", "for the coordinator's log")
    .option("--no-wait", "return without waiting for the grants to end")
    .option("--json", "print a JSON object")
    .action((name: string, flags: Flags) => withClient(flags, (client) => revoke(client, name, flags)));
  addConnectionFlags(command);
}

async function revoke(client: Client, name: string, { token, reason, wait, json }: Flags): Promise<void> {
  const revoked = await client.revoke(name, { token, reason });
  if (revoked.length === 0) {
    console.error(
      `tenure: nothing was revoked: ${quoted(name)} has no holder${token === undefined ? "" : ` with the token ${token}`}`,
    );
    process.exitCode = Exit.no;
  }
  if (json) console.log(asJson({ name, revoked }));
  else for (const holder of revoked) console.log(printable(`told ${describeHolder(holder)} to let go`));
  if (!wait || revoked.length === 0) return;
  await untilEnded(client, name, revoked);
  if (!json) console.log(revoked.length > 1 ? "the grants have ended" : "the grant has ended");
}

async function untilEnded(client: Client, name: string, revoked: HolderInfo[]): Promise<void> {
  const tokens = new Set(revoked.map(({ token }) => token));
  while ((await client.inspect(name, { most: 1_000 })).holders.some(({ token }) => tokens.has(token))) {
    await new Promise((resolve) => setTimeout(resolve, LOOK_INTERVAL_MS));
  }
}
