import { generateKeyPair, randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import forge from "node-forge";
import { temporaryDirectory } from "./process.mjs";

const DAY_MS = 86_400_000;
const LOOPBACK_NAMES = [
  { type: 2, value: "localhost" },
  { type: 7, ip: "127.0.0.1" },
];

/** A CA. It and what it issues have `cert` and `key` as PEM text, and `certFile` and `keyFile`. */
export async function makeAuthority(name) {
  const authority = await make(name, [{ name: "basicConstraints", cA: true }]);
  const issue = ({ host, days } = {}) => {
    const altNames = host ? [{ type: 2, value: host }] : LOOPBACK_NAMES;
    return make("tenure", [{ name: "subjectAltName", altNames }], { name, key: authority.key }, days);
  };
  return { ...authority, issue };
}

async function make(name, extensions, issuer, days = 1) {
  // Done synchronously, this would hold up the keepalives of the tests that run alongside.
  const { publicKey, privateKey: key } = await promisify(generateKeyPair)("rsa", {
    modulusLength: 2048,
    publicKeyEncoding: { type: "spki", format: "pem" },
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
  });
  const certificate = forge.pki.createCertificate();
  certificate.publicKey = forge.pki.publicKeyFromPem(publicKey);
  certificate.serialNumber = `41${randomBytes(8).toString("hex")}`;
  certificate.validity.notBefore = new Date(Date.now() - 2 * DAY_MS);
  certificate.validity.notAfter = new Date(Date.now() + days * DAY_MS);
  certificate.setSubject([{ name: "commonName", value: name }]);
  certificate.setIssuer([{ name: "commonName", value: issuer?.name ?? name }]);
  certificate.setExtensions(extensions);
  certificate.sign(forge.pki.privateKeyFromPem(issuer?.key ?? key), forge.md.sha256.create());
  const cert = forge.pki.certificateToPem(certificate);

  const directory = temporaryDirectory();
  const [certFile, keyFile] = [join(directory, "tls.crt"), join(directory, "tls.key")];
  writeFileSync(certFile, cert);
  writeFileSync(keyFile, key);
  return { cert, key, directory, certFile, keyFile, serialNumber: certificate.serialNumber.toUpperCase() };
}
