import { createSecureContext } from "node:tls";
import { type Command, Option } from "commander";
import { looksLikePem, readCertificates, readPair } from "../../proto/typescript/pem.js";
import { load, loadAndFollow } from "../access/reload.js";
import { parseRedisUrl, type RedisTarget } from "../redis/url.js";
import type { Log } from "../telemetry/log.js";
import { Exit, failWith } from "./exit.js";
import { parsePath } from "./path.js";

export interface RedisFlags {
  redis?: string;
  redisCa?: string;
  redisCert?: string;
  redisKey?: string;
}

export function addRedisFlags(command: Command, description: string): Command {
  const file = (name: string, help: string) =>
    new Option(`--redis-${name} <file>`, help).env(`TENURE_REDIS_${name.toUpperCase()}`).argParser(parsePath);
  // The URL is parsed later, because commander would repeat a bad value, password and all.
  return command
    .addOption(new Option("--redis <url>", description).env("TENURE_REDIS"))
    .addOption(file("ca", "the authority that signed Redis's certificate, if the system does not know it"))
    .addOption(file("cert", "a client certificate for Redis"))
    .addOption(file("key", "that certificate's private key"));
}

/** With a log, the certificates are renewed whenever their files change. */
export function redisTarget(flags: RedisFlags, log?: Log): Promise<RedisTarget> {
  return failWith(Exit.usage, async () => {
    const { tlsFiles, ...target } = parseRedisUrl(flags.redis ?? "");
    const ca = choosePath("--redis-ca", flags.redisCa, "ssl_ca_certs", tlsFiles.caFile);
    const cert = choosePath("--redis-cert", flags.redisCert, "ssl_certfile", tlsFiles.certFile);
    const key = choosePath("--redis-key", flags.redisKey, "ssl_keyfile", tlsFiles.keyFile);
    if (!cert !== !key) throw new Error("--redis-cert and --redis-key go together, even if they are one file");
    if (!ca && !cert) return target;

    const { tls } = target.login;
    if (!tls) throw new Error("certificates for Redis need a rediss URL");
    if (ca && tls.rejectUnauthorized === false) {
      throw new Error("a CA for Redis is given, but the URL turns the check off, as with ssl_cert_reqs=none");
    }
    const paths = [ca, cert, key].filter((path) => path !== undefined);
    const apply = (texts: string[]) => {
      const file = (path: string) => ({ path, text: texts[paths.indexOf(path)] as string });
      const pair = cert && key ? readPair(file(cert), file(key)) : undefined;
      tls.secureContext = createSecureContext({
        ca: ca && readCertificates(file(ca)),
        cert: pair?.cert,
        key: pair?.key,
      });
      return { serialNumber: pair?.leaf.serialNumber, validTo: pair?.leaf.validTo };
    };
    const files = { subject: "the certificates for Redis", paths, apply };
    await (log ? loadAndFollow(files, log) : load(files));
    return target;
  });
}

function choosePath(flag: string, byFlag: string | undefined, parameter: string, byUrl: string | undefined) {
  const inUrl = byUrl && parsePath(byUrl);
  if (byFlag && inUrl && byFlag !== inUrl) throw new Error(`${flag} and the URL's ${parameter} name different files`);
  const path = byFlag ?? inUrl;
  if (path && looksLikePem(path)) throw new Error(`${flag} and ${parameter} take a file's path, not its contents`);
  return path;
}
