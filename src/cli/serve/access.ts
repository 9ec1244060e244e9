import { createSecureContext, type SecureContextOptions } from "node:tls";
import { switchedOn } from "../../../clients/typescript/environment.js";
import { readCertificates, readPair } from "../../../proto/typescript/pem.js";
import { findExposure } from "../../access/exposure.js";
import { Gate } from "../../access/gate.js";
import { ApiKeys } from "../../access/keys.js";
import { loadAndFollow } from "../../access/reload.js";
import { RenewableCredentials } from "../../grpc/credentials.js";
import type { Site } from "../../http/routes.js";
import type { Certificates } from "../../http/server.js";
import type { Log } from "../../telemetry/log.js";
import { CommandError, Exit, failWith } from "../exit.js";
import type { AccessFlags } from "./access-flags.js";

export interface Access {
  gate: Gate;
  /** Undefined without TLS. */
  tls: { credentials: RenewableCredentials; certificates: Certificates } | undefined;
  /** What the status page relies on, besides API keys. */
  pageProtection: Site["protection"];
}

/** Loads the keys and certificates, and refuses a listener that they leave open to strangers. */
export function openAccess(hosts: string[], flags: AccessFlags, log: Log): Promise<Access> {
  return failWith(Exit.usage, async () => {
    const tls = await openTls(flags, log);
    const gate = await openGate(flags.apiKeysFile, log);
    for (const host of new Set(hosts)) await refuseExposure(host, flags, log);
    const open = !flags.apiKeysFile && !isInsecure(flags);
    return { gate, tls, pageProtection: flags.tlsClientCa ? "client certificates" : open ? "loopback" : undefined };
  });
}

async function openGate(path: string | undefined, log: Log): Promise<Gate> {
  const gate = new Gate();
  if (!path) return gate;
  const apply = ([text = ""]: string[]) => {
    const keys = new ApiKeys(text);
    gate.setKeys(keys);
    return { path, keys: keys.size };
  };
  await loadAndFollow({ subject: "the API keys", paths: [path], apply }, log);
  return gate;
}

async function openTls({ tlsCert, tlsKey, tlsClientCa }: AccessFlags, log: Log) {
  if (!tlsCert && !tlsKey && !tlsClientCa) return undefined;
  if (!tlsCert || !tlsKey) throw new Error("TLS needs both --tls-cert and --tls-key, even if they are one file");
  const credentials = new RenewableCredentials(tlsClientCa !== undefined);
  let current: SecureContextOptions = {};
  let follower = (_options: SecureContextOptions) => {};
  const apply = ([certText = "", keyText = "", caText = ""]: string[]) => {
    const { cert, key, leaf } = readPair({ path: tlsCert, text: certText }, { path: tlsKey, text: keyText });
    const ca = tlsClientCa && readCertificates({ path: tlsClientCa, text: caText });
    // If OpenSSL refused these inside grpc-js, that would turn every new connection away.
    createSecureContext({ cert, key, ca });
    current = { cert, key, ca };
    credentials.renew(current);
    follower(current);
    return { serialNumber: leaf.serialNumber, validTo: leaf.validTo };
  };
  const paths = tlsClientCa ? [tlsCert, tlsKey, tlsClientCa] : [tlsCert, tlsKey];
  await loadAndFollow({ subject: "the TLS certificates", paths, apply }, log);
  const certificates: Certificates = (use) => {
    follower = use;
    use(current);
  };
  return { credentials, certificates };
}

function isInsecure(flags: AccessFlags): boolean {
  return Boolean(flags.insecure ?? switchedOn("TENURE_INSECURE"));
}

async function refuseExposure(host: string, flags: AccessFlags, log: Log): Promise<void> {
  const insecure = isInsecure(flags);
  const protection = { tls: !!flags.tlsCert, clientCertificates: !!flags.tlsClientCa, apiKeys: !!flags.apiKeysFile };
  const exposure = await findExposure(host, protection).catch((error) => {
    throw new CommandError(`cannot listen on ${host}: ${error.message}`, Exit.unavailable);
  });
  if (!exposure) return;
  const { risk, remedy } = exposure;
  if (insecure) return log.warn({ host, risk }, "listening beyond loopback with --insecure");
  throw new Error(`${host} is not loopback, so ${risk}. Give ${remedy}; or --insecure, if the network is trusted`);
}
