import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { type Command, Option } from "commander";
import { DeniedError, InvalidArgumentError, TenureError } from "../../clients/typescript/errors.js";
import type { Client, ConnectOptions } from "../../clients/typescript/index.js";
import { CommandError, Exit } from "./exit.js";
import { printable } from "./printable.js";

export interface ConnectionFlags {
  address?: string;
  namespace?: string;
  apiKeyFile?: string;
  tls?: boolean;
  tlsCa?: string;
  tlsClientCert?: string;
  tlsClientKey?: string;
  tlsServerName?: string;
}

/** The defaults and the checks are the client's, so that commands and programs agree. */
export function addConnectionFlags(command: Command): Command {
  const address = "the coordinators, with commas between; 127.0.0.1:7420 if not given";
  return command
    .addOption(new Option("--address <host:port>", address).env("TENURE_ADDRESS"))
    .addOption(
      new Option("--namespace <name>", 'the set of names to use; "default" if not given').env("TENURE_NAMESPACE"),
    )
    .addOption(
      new Option("--api-key-file <file>", "a file that holds the API key; or set TENURE_API_KEY").env(
        "TENURE_API_KEY_FILE",
      ),
    )
    .addOption(new Option("--api-key <key>").hideHelp().argParser(refuseKeyFlag))
    .option("--tls", "use TLS; the other --tls flags imply it (env: TENURE_TLS)")
    .addOption(new Option("--tls-ca <file>", "the only CAs to trust").env("TENURE_TLS_CA"))
    .addOption(new Option("--tls-client-cert <file>", "a certificate, for mutual TLS").env("TENURE_TLS_CLIENT_CERT"))
    .addOption(new Option("--tls-client-key <file>", "its private key").env("TENURE_TLS_CLIENT_KEY"))
    .addOption(
      new Option("--tls-server-name <name>", "the name on the coordinators' certificate").env("TENURE_TLS_SERVER_NAME"),
    );
}

function refuseKeyFlag(): never {
  throw new CommandError("ps shows flags to every user, so set TENURE_API_KEY or give --api-key-file", Exit.usage);
}

function readKey(path: string): string {
  let key: string;
  try {
    key = readFileSync(path.replace(/^~(?=\/)/, homedir), "utf8").trim();
  } catch (error) {
    // The path is left out, as it may be the key itself.
    throw new CommandError(`cannot read the API key's file: ${(error as NodeJS.ErrnoException).code}`, Exit.usage);
  }
  if (key === "") throw new CommandError("the API key's file is empty", Exit.usage);
  return key;
}

export async function connectWith(flags: ConnectionFlags, options: ConnectOptions = {}): Promise<Client> {
  // Loaded on use, so that help and mistyped flags do not wait for gRPC.
  const { connect } = await import("../../clients/typescript/index.js");
  const tls = {
    caFile: flags.tlsCa,
    certFile: flags.tlsClientCert,
    keyFile: flags.tlsClientKey,
    serverName: flags.tlsServerName,
  };
  // An empty variable is an unset one.
  return await connect({
    ...options,
    address: flags.address || undefined,
    namespace: flags.namespace || undefined,
    apiKey: flags.apiKeyFile ? readKey(flags.apiKeyFile) : undefined,
    tls: flags.tls || Object.values(tls).some(Boolean) ? tls : undefined,
  });
}

/** For a command that asks and is done. */
export async function withClient(flags: ConnectionFlags, use: (client: Client) => Promise<void>): Promise<void> {
  let client: Client | undefined;
  try {
    client = await connectWith(flags);
    await use(client);
  } catch (error) {
    throw asCommandError(error);
  } finally {
    await client?.close();
  }
}

/** Gives an error of the client its exit status. Any other error passes through. */
export function asCommandError(error: unknown): unknown {
  if (!(error instanceof TenureError)) return error;
  const message = printable(error.message);
  if (error instanceof InvalidArgumentError || error.reason === "LIMIT_MISMATCH")
    return new CommandError(message, Exit.usage);
  if (error.reason === "NOT_FOUND" || error.reason === "WRONG_STATE") return new CommandError(message, Exit.no);
  if (error.reason === "LOCK_LOST") return new CommandError(message, Exit.lockLost);
  if (error.reason === "INTERNAL") return new CommandError(message, Exit.internal);
  if (error instanceof DeniedError) return new CommandError(message, Exit.denied);
  return new CommandError(message, Exit.unavailable);
}
