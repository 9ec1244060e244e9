import { createPrivateKey, X509Certificate } from "node:crypto";
import forge from "node-forge";
import { expect, test } from "vitest";
import { readCertificates, readPair } from "../../proto/typescript/pem.ts";
import { makeAuthority } from "../support/certificates.mjs";

const ca = await makeAuthority("ours");
const own = await ca.issue();
const [LEAF, CA] = [own.cert, ca.cert].map((pem) => new X509Certificate(pem).toString());
const ALL = LEAF + CA + own.key;

const file = (contents) => ({ path: "FILE", text: new TextDecoder().decode(Buffer.from(contents)) });
const exportKey = (options) => createPrivateKey(own.key).export({ format: "pem", ...options });
const LOCKED = { cipher: "aes-128-cbc", passphrase: "secret" };

test.for([
  ["no newline between blocks", ALL.replaceAll("-\n-", "--")],
  ["CRLF and a BOM on each part", [LEAF, CA, own.key].map((pem) => `\ufeff${pem.replaceAll("\n", "\r\n")}`).join("")],
  ["CR alone", ALL.replaceAll("\n", "\r")],
  ["indentation", `tls.crt: |\n${ALL.replace(/^/gm, " \t")}`],
  ["literal \\n", JSON.stringify(ALL.replaceAll("\n", "\r\n"))],
  ["spaces for newlines", ALL.replaceAll("\n", " ")],
  ["text between blocks", `Bag Attributes\n${LEAF}# ours\n${CA}Key Attributes: none\n${own.key}`],
  ["a certificate that is commented out", CA.replace(/^(?=.)/gm, "# ") + ALL],
  ["the key first and the leaf last", exportKey({ type: "pkcs1" }) + CA + LEAF],
])("PEM with %s is read", ([, text]) => {
  expect(readPair(file(text), file(text))).toMatchObject({ cert: LEAF + CA, key: own.key });
  expect([LEAF + CA, CA + LEAF]).toContain(readCertificates(file(text)));
});

const pkcs12 = forge.pkcs12.toPkcs12Asn1(forge.pki.privateKeyFromPem(own.key), forge.pki.certificateFromPem(LEAF), "x");

test.for([
  ["DER", new X509Certificate(LEAF).raw, /binary.*openssl x509 -inform der/],
  ["PKCS#12", Buffer.from(forge.asn1.toDer(pkcs12).getBytes(), "latin1"), /binary.*openssl pkcs12/],
  ["UTF-16", Buffer.from(`\ufeff${LEAF}`, "utf16le"), /UTF-16/],
  ["base64 of PEM", btoa(LEAF), /base64 -d/],
  ["a request", LEAF.replaceAll("CERTIFICATE", "CERTIFICATE REQUEST"), /only CERTIFICATE REQUEST/],
  ["a key", own.key, /only PRIVATE KEY$/],
  ["nothing", "\n", /empty/],
  ["a block with no end", LEAF.slice(0, 300) + CA, /certificate 1 in FILE is damaged/],
  ["a block with no beginning", LEAF + CA.slice(300), /certificate 2 in FILE is damaged/],
  ["a block that lacks a line", LEAF + CA.replace(/\n.*/, ""), /certificate 2 in FILE is damaged/],
])("%s in place of certificates is named", ([, contents, cause]) => {
  expect(() => readCertificates(file(contents))).toThrow(cause);
});

test.for([
  ["a passphrase", exportKey({ type: "pkcs8", ...LOCKED }), /needs a passphrase/],
  ["a passphrase in the older format", exportKey({ type: "pkcs1", ...LOCKED }), /needs a passphrase/],
  ["DER", exportKey({ type: "pkcs8", format: "der" }), /binary.*openssl pkey/],
  ["only a certificate", LEAF, /no PEM private key: it holds only CERTIFICATE/],
  ["the CA's key", ca.key, /is not the key of/],
])("a key file with %s is named", ([, contents, cause]) => {
  expect(() => readPair(file(LEAF + CA), file(contents))).toThrow(cause);
});
