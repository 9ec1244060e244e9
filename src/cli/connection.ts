import { type Command, Option } from "commander";
import { DeniedError, InvalidArgumentError, TenureError } from "../../clients/typescript/errors.js";
import type { Client, ConnectOptions } from "../../clients/typescript/index.js";
import { CommandError, Exit } from "./exit.js";
import { printable } from "./printable.js";

export interface ConnectionFlags {
  address?: string;
  namespace?: string;
}

/** The defaults and the checks are the client's, so that commands and programs agree. */
export function addConnectionFlags(command: Command): Command {
  const address = "the coordinators, with commas between; 127.0.0.1:7420 if not given";
  return command
    .addOption(new Option("--address <host:port>", address).env("TENURE_ADDRESS"))
    .addOption(
      new Option("--namespace <name>", 'the set of names to use; "default" if not given').env("TENURE_NAMESPACE"),
    );
}

export async function connectWith(flags: ConnectionFlags, options: ConnectOptions = {}): Promise<Client> {
  // Loaded on use, so that help and mistyped flags do not wait for gRPC.
  const { connect } = await import("../../clients/typescript/index.js");
  // An empty variable is an unset one.
  return await connect({ ...options, address: flags.address || undefined, namespace: flags.namespace || undefined });
}

/** Gives an error of the client its exit status. Any other error passes through. */
export function asCommandError(error: unknown): unknown {
  if (!(error instanceof TenureError)) return error;
  const message = printable(error.message);
  if (error instanceof InvalidArgumentError) return new CommandError(message, Exit.usage);
  if (error instanceof DeniedError) return new CommandError(message, Exit.denied);
  return new CommandError(message, Exit.unavailable);
}
