import { InvalidArgumentError } from "./errors.js";

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const MAX_NAME_BYTES = 512;
const MAX_LABEL_BYTES = 256;

const CONNECT_OPTIONS = ["address", "namespace", "ttlMs", "dropGraceMs", "label", "apiKey", "tls"];
const TLS_OPTIONS = ["caFile", "certFile", "keyFile", "serverName"] as const;
const ACQUIRE_OPTIONS = ["waitMs", "signal", "onQueued"];

/** Paths of PEM files, which are read again for each new connection. */
export interface TlsOptions {
  /** The only CAs to trust. Default: `TENURE_TLS_CA`, or Node's root certificates. */
  caFile?: string;
  /** This client's certificate, for mutual TLS. Default: `TENURE_TLS_CLIENT_CERT`. */
  certFile?: string;
  /** Its private key. Default: `TENURE_TLS_CLIENT_KEY`. */
  keyFile?: string;
  /** The name that a coordinator's certificate must have. Default: `TENURE_TLS_SERVER_NAME`, or the address's host. */
  serverName?: string;
}

export interface ConnectOptions {
  /** `host:port`, or several with commas between. Default: `TENURE_ADDRESS`, or `127.0.0.1:7420`. */
  address?: string;
  /** Default: `TENURE_NAMESPACE`, or `default`. */
  namespace?: string;
  /** How long locks outlive silence from this client. Default: 10 s, or the namespace's maximum if it is lower. */
  ttlMs?: number;
  /** How long locks outlive a broken connection, from 0 to the TTL. Default: a third of the TTL. */
  dropGraceMs?: number;
  /** Shown to operators beside this client's host and process id. */
  label?: string;
  /** Default: `TENURE_API_KEY`. */
  apiKey?: string;
  /** Default: on if `TENURE_TLS` is true, or if a variable of `TlsOptions` is set. */
  tls?: boolean | TlsOptions;
}

export interface QueueStatus {
  /** 1 is next in line. */
  position: number;
  /** How long until grants resume, or 0 outside a recovery. */
  recoveryMs: number;
}

export interface TryOptions {
  /** Cancels the wait. It has no effect once the lock is granted. */
  signal?: AbortSignal;
}

export interface AcquireOptions extends TryOptions {
  /** How long to wait. Default: no limit. With 0, a held lock raises `LockBusyError`. */
  waitMs?: number;
  /** Called when the request has to wait, and again after each reconnection. */
  onQueued?(status: QueueStatus): void;
}

export function checkConnectOptions(options: ConnectOptions): void {
  checkKeys(options, CONNECT_OPTIONS);
  checkType("apiKey", options.apiKey, "string");
  checkTls(options.tls);
  checkMs("ttlMs", options.ttlMs);
  checkMs("dropGraceMs", options.dropGraceMs);
  checkType("namespace", options.namespace, "string");
  checkType("label", options.label, "string");
  if (Buffer.byteLength(options.label ?? "") > MAX_LABEL_BYTES) {
    throw new InvalidArgumentError(`a label has at most ${MAX_LABEL_BYTES} bytes`);
  }
}

function checkTls(tls: ConnectOptions["tls"]): void {
  if (tls === undefined || typeof tls === "boolean") return;
  if (typeof tls !== "object" || tls === null) throw new InvalidArgumentError("tls must be true, false or an object");
  checkKeys(tls, TLS_OPTIONS);
  for (const option of TLS_OPTIONS) checkType(`tls.${option}`, tls[option], "string");
}

/** Or `acquire(name, { timeout: 5000 })` would wait for ever. */
export function checkKeys(options: object, known: readonly string[]): void {
  checkObject(options);
  if (options instanceof AbortSignal) throw new InvalidArgumentError("pass a signal as { signal }");
  for (const key in options) {
    if (known.includes(key)) continue;
    throw new InvalidArgumentError(`unknown option ${JSON.stringify(key)}; the options are ${known.join(", ")}`);
  }
}

export function checkAcquireOptions(options: AcquireOptions): void {
  checkKeys(options, ACQUIRE_OPTIONS);
  checkMs("waitMs", options.waitMs);
  checkType("onQueued", options.onQueued, "function");
  if (options.signal && typeof options.signal.throwIfAborted !== "function") {
    throw new InvalidArgumentError("signal must be an AbortSignal");
  }
}

/** Or `connect("host:port")` would go to the default address, and `acquire(name, 5000)` would wait for ever. */
function checkObject(options: object): void {
  if (typeof options === "object" && options !== null) return;
  throw new InvalidArgumentError(`options must be an object, not ${options === null ? "null" : `a ${typeof options}`}`);
}

export function checkType(option: string, value: unknown, type: "string" | "function"): void {
  if (value === undefined || typeof value === type) return;
  throw new InvalidArgumentError(`${option} must be a ${type}, not ${typeof value}`);
}

function checkMs(option: string, ms: number | undefined): void {
  if (ms === undefined || (typeof ms === "number" && ms >= 0 && ms <= LONGEST_TIMER_MS)) return;
  throw new InvalidArgumentError(`${option} must be a number from 0 to ${LONGEST_TIMER_MS}, not ${String(ms)}`);
}

/** The coordinator checks too, but a huge name must not reach it and end the stream that other locks share. */
export function checkName(name: string): void {
  if (typeof name !== "string") throw new InvalidArgumentError(`a name must be a string, not ${typeof name}`);
  // On the wire, different unpaired surrogates would become one name.
  if (!name.isWellFormed()) throw new InvalidArgumentError("a name must be Unicode text, with no unpaired surrogate");
  const bytes = Buffer.byteLength(name);
  if (bytes >= 1 && bytes <= MAX_NAME_BYTES) return;
  const found = bytes === 0 ? "is empty" : `has ${bytes} bytes`;
  throw new InvalidArgumentError(`a name has 1 to ${MAX_NAME_BYTES} bytes, and this one ${found}`);
}
