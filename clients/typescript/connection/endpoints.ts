import { isIPv4, isIPv6 } from "node:net";
import { Client as Channel, type ChannelOptions, Metadata, type StatusObject, status } from "@grpc/grpc-js";
import { AdminServiceService } from "../../../proto/typescript/gen/tenure/v1/admin.js";
import { type LeaseResponse, LockServiceService } from "../../../proto/typescript/gen/tenure/v1/lock.js";
import { onAbort } from "../abort.js";
import { clearTimeout, performance, setTimeout } from "../clock.js";
import { errorFor, InvalidArgumentError, type Reason, type TenureError, UnavailableError } from "../errors.js";
import type { ConnectOptions } from "../options.js";
import { AddressBook, splitAddress, Turns } from "./addresses.js";
import { stallLimitMs } from "./round.js";
import { authorizationFor, Security } from "./security.js";
import { Sockets } from "./sockets.js";
import { StoreCheck } from "./store-check.js";
import type { Connection, LeaseCall, Transport } from "./transport.js";

const DEFAULT_PORT = 7420;

const CHANNEL_OPTIONS: ChannelOptions = {
  // A channel of its own means a new connection, with no backoff left over from another.
  "grpc.use_local_subchannel_pool": 1,
  // An `http_proxy` variable would otherwise capture even 127.0.0.1.
  "grpc.enable_http_proxy": 0,
  "grpc.enable_retries": 0,
  "grpc.enable_channelz": 0,
  // Looking for one costs a DNS query on every new connection.
  "grpc.service_config_disable_resolution": 1,
  "grpc.max_receive_message_length": -1,
};

/** A gRPC channel to one coordinator. */
export class Endpoint implements Connection {
  readonly #users = new Set<object>();
  readonly #dialledAt = performance.now();
  readonly #metadata: Metadata;

  constructor(
    readonly address: string,
    readonly channel: Channel,
    readonly security: Security,
    readonly storeCheck: StoreCheck,
    metadata: Metadata,
    private readonly sockets: Sockets,
  ) {
    this.#metadata = metadata;
  }

  get ageMs(): number {
    return performance.now() - this.#dialledAt;
  }

  join(user: object): void {
    this.#users.add(user);
  }

  leave(user: object): void {
    if (this.#users.delete(user) && this.#users.size === 0) this.channel.close();
  }

  unref(): void {
    this.sockets.unref();
  }

  openLease(onFrame: (frame: LeaseResponse) => void, onEnd: (error: TenureError, ok: boolean) => void): LeaseCall {
    const { path, requestSerialize, responseDeserialize } = LockServiceService.lease;
    const call = this.channel.makeBidiStreamRequest(path, requestSerialize, responseDeserialize, this.#metadata);
    call.on("data", onFrame);
    // "status" follows every end, with the same facts.
    call.on("error", () => {});
    call.on("status", (ending: StatusObject) => onEnd(errorFromStatus(this, ending), ending.code === status.OK));
    return call;
  }
}

/** The coordinators' addresses, taken in turn, and what every call to them carries. */
export class Endpoints implements Transport {
  readonly addresses: AddressBook;
  readonly stallLimitMs: number;
  readonly storeCheck: StoreCheck;
  readonly #metadata = new Metadata();
  readonly #security: Security;
  readonly #sharedTurns = new Turns();
  #shared: Endpoint | undefined;

  constructor({ address, namespace, apiKey, tls, ttlMs }: ConnectOptions) {
    const list = address ?? (process.env.TENURE_ADDRESS || `127.0.0.1:${DEFAULT_PORT}`);
    // Someone may have put a Redis URL here, and an error must not show its password.
    const addresses = String(list).replace(/.*@/s, "...@").replace(/=.*/s, "=...").split(",").map(parseAddress);
    // Clients spread over the coordinators, so that the death of one does not move them all at once.
    const first = Math.floor(Math.random() * addresses.length);
    this.addresses = new AddressBook([...addresses.slice(first), ...addresses.slice(0, first)]);
    this.stallLimitMs = stallLimitMs(ttlMs);
    const name = namespace ?? (process.env.TENURE_NAMESPACE || "default");
    if (!/^[\w.-]{1,64}$/.test(name)) {
      throw new InvalidArgumentError('a namespace has 1 to 64 ASCII letters, digits, ".", "_" or "-"');
    }
    this.#metadata.set("tenure-namespace", name);
    const authorization = authorizationFor(apiKey);
    if (authorization) this.#metadata.set("authorization", authorization);
    this.#security = new Security(tls);
    const use = (storeId: string) => this.#metadata.set("tenure-store", storeId);
    this.storeCheck = new StoreCheck(this.addresses, this.#identify.bind(this), use);
  }

  /** Behind a getter, so that printing an object that refers to this one shows no API key. */
  get metadata(): Metadata {
    return this.#metadata;
  }

  dial(address: string): Endpoint {
    const { authority, host, port, ip } = splitAddress(address);
    const { credentials, options } = this.#security.forHost(host);
    // The DNS scheme sets up a resolver for each channel, even for a number.
    const to = ip ?? host;
    const target = isIPv4(to) ? `ipv4:${to}:${port}` : isIPv6(to) ? `ipv6:[${to}]:${port}` : `dns:${authority}`;
    const named = ip && { "grpc.default_authority": authority };
    const sockets = new Sockets(credentials);
    const channel = new Channel(target, sockets, { ...CHANNEL_OPTIONS, ...named, ...options });
    return new Endpoint(address, channel, this.#security, this.storeCheck, this.#metadata, sockets);
  }

  /** What to wait for before `shared`, if that would dial a name. */
  lookUpForShared(): Promise<unknown> | undefined {
    return this.#shared ? undefined : this.addresses.lookUp();
  }

  /** The connection that calls outside the lease share. */
  shared(): Endpoint {
    this.#shared ??= this.dial(this.#sharedTurns.next(this.addresses.current));
    this.#shared.join(this);
    return this.#shared;
  }

  discard(endpoint = this.#shared): void {
    endpoint?.leave(this);
    if (endpoint === this.#shared) this.#shared = undefined;
  }

  #identify(address: string, timeoutMs: number, signal: AbortSignal): Promise<string | undefined> {
    const { path, requestSerialize, responseDeserialize } = AdminServiceService.identify;
    const { channel } = this.dial(address);
    const metadata = this.#metadata.clone();
    metadata.remove("tenure-store");
    return new Promise((resolve) => {
      const call = channel.makeUnaryRequest(path, requestSerialize, responseDeserialize, {}, metadata, (_, reply) => {
        clearTimeout(timer);
        stopListening();
        channel.close();
        resolve(reply?.storeId);
      });
      const timer = setTimeout(() => call.cancel(), timeoutMs);
      const stopListening = onAbort(signal, () => call.cancel());
    });
  }
}

function parseAddress(text: string): string {
  const [, host, port = DEFAULT_PORT] = /^([\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?$/i.exec(text.trim()) ?? [];
  if (!host || Number(port) < 1 || Number(port) > 65_535) {
    throw new InvalidArgumentError(
      `an address is host:port, such as 127.0.0.1:${DEFAULT_PORT}, not ${JSON.stringify(text)}`,
    );
  }
  return `${host}:${port}`;
}

/** The one place where a gRPC status becomes an error of ours. */
export function errorFromStatus(
  { address, security, storeCheck }: Endpoint,
  { code, details, metadata }: StatusObject,
): TenureError {
  const [reason] = metadata.get("tenure-reason");
  const [retryAfterMs] = metadata.get("tenure-retry-after-ms");
  if (reason === "STORE_MISMATCH") {
    void storeCheck.run();
    return errorFor(reason, storeCheck.disagreement ?? details);
  }
  if (reason) return errorFor(String(reason) as Reason, details, retryAfterMs ? Number(retryAfterMs) : undefined);
  const cause = details
    .replace(/\.? Resolution note: *$/, "")
    // Of an OpenSSL error, only the reason means anything to a user.
    .replace(/\w+:error:\w+:SSL routines:\w*:([^:]+):.*/s, "$1");
  const advice = security.advice(cause);
  return unreachable(address, advice ? `${advice} (${cause})` : cause || status[code]);
}

export function unreachable(address: string, cause: string): UnavailableError {
  return new UnavailableError(`cannot reach a coordinator at ${address}: ${cause}`, "UNREACHABLE");
}
