import { type Command, Option } from "commander";
import { looksLikePem } from "../../../proto/typescript/pem.js";
import { CommandError, Exit } from "../exit.js";

export interface AccessFlags {
  tlsCert?: string;
  tlsKey?: string;
  tlsClientCa?: string;
  apiKeysFile?: string;
  insecure?: boolean;
}

const FILES = [
  ["--tls-cert", "TENURE_TLS_CERT", "serve TLS with this PEM certificate chain"],
  ["--tls-key", "TENURE_TLS_KEY", "the certificate's PEM private key"],
  ["--tls-client-ca", "TENURE_TLS_CLIENT_CA", "admit only clients with a certificate from these CAs"],
  ["--api-keys-file", "TENURE_API_KEYS_FILE", "require API keys; each line is KEY NAMESPACE ROLE"],
] as const;

export function addAccessFlags(command: Command, parsePath: (text: string) => string): void {
  for (const [flag, variable, description] of FILES) {
    const parse = (text: string) => {
      // Commander's own kind of error would quote the secret.
      if (!looksLikePem(text) && !/\n.|\s(read|lock|admin)\s*$/.test(text)) return parsePath(text);
      throw new CommandError(`${flag} and ${variable} take a file's path, not its contents`, Exit.usage);
    };
    command.addOption(new Option(`${flag} <file>`, description).env(variable).argParser(parse));
  }
  // Commander would take TENURE_INSECURE=false for a yes, so the variable is read later.
  command.option("--insecure", "listen beyond loopback without authentication or TLS (env: TENURE_INSECURE)");
}
