import { randomBytes } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { Client, credentials, Metadata, status } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import { protoPath as healthProto } from "grpc-health-check";

const ROOT = join(import.meta.dirname, "../..");
const REFLECTION = join(ROOT, "node_modules/@grpc/reflection/build/proto/grpc/reflection/v1/reflection.proto");
const contract = loadSync(
  ["tenure/v1/lock.proto", "tenure/v1/admin.proto", "tenure/v1/job.proto", healthProto, REFLECTION],
  {
    includeDirs: [join(ROOT, "proto")],
    longs: Number,
    enums: String,
    defaults: true,
  },
);

export const duration = (ms) => ({ seconds: Math.trunc(ms / 1000), nanos: (ms % 1000) * 1e6 });
export const milliseconds = ({ seconds, nanos }) => seconds * 1000 + nanos / 1e6;
export const uniqueName = () => randomBytes(6).toString("hex");
const optionalDuration = (ms) => (ms === undefined ? undefined : duration(ms));

function describeStatus({ code, details, metadata }) {
  const [reason] = metadata.get("tenure-reason");
  const [retryAfter] = metadata.get("tenure-retry-after-ms");
  return { code: status[code], reason, details, retryAfterMs: retryAfter && Number(retryAfter) };
}

/** One call that streams both ways. It keeps every message, so a test can await one that has already come. */
class RawStream {
  messages = [];
  /** Set once the call has ended and every message has been read. */
  status;
  #changes = new EventEmitter();
  #timer;

  constructor(call) {
    this.call = call.on("error", () => {});
    call.on("data", (message) => {
      this.messages.push(message);
      this.#changes.emit("change");
    });
    this.ended = new Promise((resolve) => call.on("status", (end) => setImmediate(resolve, end))).then((end) => {
      this.status = describeStatus(end);
      this.stopRenewing();
      this.#changes.emit("change");
      return this.status;
    });
  }

  /** A `Buffer` is sent as it is. */
  send(message) {
    this.call.write(message);
    return this;
  }

  /** Resolves with the first truthy `pick(message)`. Rejects if the call ends without one. */
  async first(pick) {
    for (let i = 0; ; i++) {
      while (i === this.messages.length) {
        if (this.status) throw new Error(`the call ended with ${JSON.stringify(this.status)} before ${pick}`);
        await once(this.#changes, "change");
      }
      const found = pick(this.messages[i], i);
      if (found) return found;
    }
  }

  /** Sends keepalives until told to stop, or until the call ends. */
  renewEvery(ms) {
    this.#timer = setInterval(() => this.keepAlive(), ms).unref();
    return this;
  }

  stopRenewing() {
    clearInterval(this.#timer);
  }
}

class HoldStream extends RawStream {
  keepAlives = 0;

  get kinds() {
    return this.messages.map((message) => Object.keys(message)[0]);
  }

  queued = () => this.first((message) => message.queued);
  granted = () => this.first((message) => message.granted);

  keepAlive() {
    this.send({ keepAlive: {} });
    return ++this.keepAlives;
  }

  /** Sends a keepalive and waits for its answer. */
  async renew() {
    let unanswered = this.keepAlive();
    await this.first((message) => message.renewed && --unanswered === 0);
  }

  release() {
    this.stopRenewing();
    return this.send({ release: {} }).ended;
  }
}

class LeaseStream extends RawStream {
  keepAlives = 0;

  opened = () => this.first((frame) => frame.opened);
  queued = (id) => this.first((frame) => frame.queued.find((each) => each.id === id));
  granted = (id) => this.first((frame) => frame.granted.find((each) => each.id === id));
  refused = (id) => this.first((frame) => frame.refused.find((each) => each.id === id));

  keepAlive() {
    this.send({ keepAlive: ++this.keepAlives });
    return this.keepAlives;
  }

  /** Sends a keepalive and waits for its answer. */
  async renew() {
    const number = this.keepAlive();
    await this.first((frame) => frame.renewed >= number);
  }

  async release(id) {
    const seen = this.messages.length;
    await this.send({ releases: [id] }).first((frame, i) => i >= seen && frame.released.includes(id));
  }

  close() {
    this.stopRenewing();
    return this.send({ close: true }).ended;
  }
}

/** Speaks the protocol from the .proto files alone, on a connection of its own. It shares no code with the SDK. */
export class RawClient {
  #client;
  #metadata = new Metadata();
  #calls = [];

  /** `tls` holds the arguments of `credentials.createSsl`. */
  constructor(address, namespace = uniqueName(), { authorization, tls } = {}) {
    this.namespace = namespace;
    this.#metadata.set("tenure-namespace", namespace);
    if (authorization) this.#metadata.set("authorization", authorization);
    const options = { "grpc.use_local_subchannel_pool": 1, "grpc.enable_http_proxy": 0 };
    this.#client = new Client(address, tls ? credentials.createSsl(...tls) : credentials.createInsecure(), options);
  }

  /** Without a name, nothing is sent. */
  hold(name, { ttlMs, graceMs, waitMs, owner, options, deadline } = {}) {
    const stream = new HoldStream(this.#start("tenure.v1.LockService", "Hold", deadline));
    const [ttl, dropGrace, wait] = [ttlMs, graceMs, waitMs].map(optionalDuration);
    return name === undefined ? stream : stream.send({ acquire: { name, ttl, dropGrace, wait, owner, options } });
  }

  /** Without an argument, nothing is sent. */
  lease(open) {
    const lease = new LeaseStream(this.#start("tenure.v1.LockService", "Lease"));
    if (!open) return lease;
    const { secret = randomBytes(16), stream = 1, ttlMs, graceMs, ...rest } = open;
    const [ttl, dropGrace] = [ttlMs, graceMs].map(optionalDuration);
    lease.secret = secret;
    return lease.send({ open: { secret, stream, ttl, dropGrace, ...rest } });
  }

  reflection() {
    return new RawStream(this.#start("grpc.reflection.v1.ServerReflection", "ServerReflectionInfo"));
  }

  /** The health status, and each change of it. */
  watchHealth(service = "") {
    const { path, requestSerialize, responseDeserialize } = contract["grpc.health.v1.Health"].Watch;
    const call = this.#client.makeServerStreamRequest(path, requestSerialize, responseDeserialize, { service });
    this.#calls.push(call);
    return new RawStream(call);
  }

  async health(service = "") {
    return (await this.#ask("grpc.health.v1.Health", "Check", { service })).status;
  }

  /** Each item is any text. Resolves with the run's id. */
  async trigger(name, items) {
    return (await this.#ask("tenure.v1.JobService", "TriggerRun", { name, requestId: uniqueName(), items: { items } }))
      .runId;
  }

  listPage(request) {
    return this.#ask("tenure.v1.AdminService", "ListLocks", request);
  }

  async listLocks(prefix = "") {
    const locks = new Map();
    let pageToken = "";
    do {
      const page = await this.listPage({ prefix, pageToken });
      for (const lock of page.locks) locks.set(lock.name, lock);
      pageToken = page.nextPageToken;
    } while (pageToken);
    return [...locks.values()];
  }

  [Symbol.dispose]() {
    for (const call of this.#calls) call.cancel();
    this.#client.close();
  }

  #start(service, method, deadline) {
    const { path, encode, decode } = codec(service, method);
    const call = this.#client.makeBidiStreamRequest(path, encode, decode, this.#metadata, deadline ? { deadline } : {});
    this.#calls.push(call);
    return call;
  }

  #ask(service, method, request) {
    const { path, encode, decode } = codec(service, method);
    return new Promise((resolve, reject) => {
      this.#client.makeUnaryRequest(path, encode, decode, request, this.#metadata, (error, response) => {
        if (error) reject(Object.assign(new Error(error.message), describeStatus(error)));
        else resolve(response);
      });
    });
  }
}

function codec(service, method) {
  const { path, requestSerialize, responseDeserialize } = contract[service][method];
  const encode = (message) => (Buffer.isBuffer(message) ? message : requestSerialize(message));
  return { path, encode, decode: responseDeserialize };
}
