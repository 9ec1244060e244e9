import { createPrivateKey, type KeyObject, X509Certificate } from "node:crypto";

export interface PemFile {
  path: string;
  text: string;
}

/** Node's TLS takes a CA file with nothing usable in it, and only fails each handshake later. */
export function checkCertificates({ path, text }: PemFile): X509Certificate {
  const blocks = text.split(/(?=-----BEGIN )/).filter((block) => /^-----BEGIN (\w+ )?CERTIFICATE/.test(block));
  let first: X509Certificate | undefined;
  try {
    [first] = blocks.map((block) => new X509Certificate(block));
  } catch {
    throw new Error(`${path} has a certificate that is damaged or cut short`);
  }
  if (!first) throw new Error(`${path} has no PEM certificate`);
  return first;
}

/** Returns the certificate that the key belongs to. */
export function checkPair(cert: PemFile, key: PemFile): X509Certificate {
  const leaf = checkCertificates(cert);
  if (!leaf.checkPrivateKey(parseKey(key))) {
    throw new Error(`${key.path} is not the key of the first certificate in ${cert.path}`);
  }
  if (Date.parse(leaf.validTo) < Date.now()) throw new Error(`${cert.path} expired on ${leaf.validTo}`);
  return leaf;
}

function parseKey({ path, text }: PemFile): KeyObject {
  try {
    return createPrivateKey(text);
  } catch {
    throw new Error(`${path} has no PEM private key, or one that is damaged or needs a passphrase`);
  }
}
