import { lookup } from "node:dns/promises";
import { BlockList } from "node:net";

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

export interface Protection {
  tls: boolean;
  clientCertificates: boolean;
  apiKeys: boolean;
}

export interface Exposure {
  risk: string;
  remedy: string;
}

/** What strangers could do to a listener on this host, if anything. A name is judged by all of its addresses. */
export async function findExposure(host: string, protection: Protection): Promise<Exposure | undefined> {
  const { tls, clientCertificates, apiKeys } = protection;
  if (clientCertificates || (tls && apiKeys)) return undefined;
  const addresses = await lookup(host.replace(/^\[|\]$/g, ""), { all: true });
  if (addresses.every(({ address, family }) => LOOPBACK.check(address, family === 6 ? "ipv6" : "ipv4"))) {
    return undefined;
  }
  if (apiKeys) return { risk: "API keys would cross the network unencrypted", remedy: "--tls-cert and --tls-key" };
  return {
    risk: "anyone who can connect could take any lock",
    remedy: `${tls ? "" : "--tls-cert and --tls-key, with "}--api-keys-file or --tls-client-ca`,
  };
}
