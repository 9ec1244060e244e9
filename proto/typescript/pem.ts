import { createPrivateKey, type KeyObject, X509Certificate } from "node:crypto";

export interface PemFile {
  path: string;
  text: string;
}

interface Block {
  label: string;
  /** As OpenSSL wants it. Empty if a marker is missing, or there is more than base64 between the two. */
  pem: string;
  encrypted: boolean;
}

/** A block, up to the next marker if it lacks its END; or an END that has no BEGIN. */
const BLOCK = /-----BEGIN ([A-Z\d #]+)-*(.*?)(?:(-----END \1-----)|(?=-----BEGIN )|$)|-----END ([A-Z\d #]+)/gs;

/** "-----B" in base64, as in a Kubernetes Secret's manifest. */
const BEGIN_IN_BASE64 = "LS0tLS1C";

/** For what was given as a path. The error for a missing file would quote a private key. */
export function looksLikePem(text: string): boolean {
  return text.includes("-----BEGIN") || text.includes(BEGIN_IN_BASE64);
}

/**
 * Returns the file's certificates, written afresh. Node's TLS skips what it cannot read in a CA file, and only fails
 * each handshake later.
 */
export function readCertificates(file: PemFile): string {
  return certificatesIn(file)
    .map(({ pem }) => pem)
    .join("");
}

/** Returns a chain that starts with the key's own certificate, `leaf`. The two files may be one. */
export function readPair(certFile: PemFile, keyFile: PemFile): { cert: string; key: string; leaf: X509Certificate } {
  const chain = certificatesIn(certFile);
  const key = keyIn(keyFile);
  // A CA's key, given by mistake, would match further down the chain.
  const own = chain.find(({ x509 }, index) => (index === 0 || !x509.ca) && x509.checkPrivateKey(key));
  if (!own) throw new Error(`${keyFile.path} is not the key of the certificate in ${certFile.path}`);
  const leaf = own.x509;
  if (Date.parse(leaf.validTo) < Date.now()) throw new Error(`${certFile.path} expired on ${leaf.validTo}`);
  const cert = [own, ...chain.filter((each) => each !== own)].map(({ pem }) => pem).join("");
  return { cert, key: key.export({ type: "pkcs8", format: "pem" }).toString(), leaf };
}

function certificatesIn(file: PemFile): { pem: string; x509: X509Certificate }[] {
  return blocksOf(file, "certificate").map(({ pem }, index) => {
    try {
      return { pem, x509: new X509Certificate(pem) };
    } catch {
      throw new Error(`certificate ${index + 1} in ${file.path} is damaged or cut short`);
    }
  });
}

function keyIn(file: PemFile): KeyObject {
  const [{ pem, encrypted }] = blocksOf(file, "private key") as [Block];
  if (encrypted) throw new Error(`the private key in ${file.path} needs a passphrase: remove it with openssl pkey`);
  try {
    return createPrivateKey(pem);
  } catch {
    throw new Error(`${file.path} has no PEM private key that can be read: it is damaged, cut short or not for TLS`);
  }
}

/** One or more. Only the markers and the base64 count, since `cat`, YAML, JSON and .env files all change the layout. */
function blocksOf({ path, text }: PemFile, kind: "certificate" | "private key"): Block[] {
  const uncommented = text.replace(/\\[rn]/g, "\n").replace(/^[ \t]*#.*/gm, "");
  const blocks = [...uncommented.matchAll(BLOCK)].map(([, begin, body = "", end, strayEnd]): Block => {
    const label = (begin ?? strayEnd) as string;
    const base64 = body.replace(/\s/g, "");
    const lines = base64.replace(/.{1,64}/g, "$&\n");
    const pem = end && /^[A-Za-z\d+/]+=*$/.test(base64) ? `-----BEGIN ${label}-----\n${lines}${end}\n` : "";
    return { label, pem, encrypted: label.startsWith("ENCRYPTED") || body.includes("4,ENCRYPTED") };
  });
  const wanted = blocks.filter(({ label }) => label.endsWith(kind.toUpperCase()));
  if (wanted.length === 0) throw new Error(`${path} has no PEM ${kind}: ${describeContents(text, blocks)}`);
  return wanted;
}

function describeContents(text: string, blocks: Block[]): string {
  const labels = [...new Set(blocks.map(({ label }) => label))].join(" and ");
  if (labels === "PKCS7") return "it is PKCS#7, so convert it with openssl pkcs7 -print_certs";
  if (labels) return `it holds only ${labels}`;
  if (text.trim() === "") return "it is empty";
  if (text.replaceAll("\0", "").includes("-----BEGIN ") && text.includes("\0"))
    return "it is UTF-16, so save it as UTF-8";
  if (/[\0\ufffd]/.test(text)) {
    return "it is binary. Convert DER with openssl x509 -inform der or openssl pkey -inform der, and PKCS#12 (.p12, .pfx) with openssl pkcs12 -nodes";
  }
  if (text.trimStart().startsWith(BEGIN_IN_BASE64)) return "it is PEM inside base64, so decode it with base64 -d";
  return "no line starts with -----BEGIN";
}
