// A real coordinator on a clock that the test steps, with a store whose batches the test answers by hand.
import { randomBytes } from "node:crypto";
import { Coordinator } from "../../src/coordinator/coordinator.ts";
import { DEFAULT_LIMITS } from "../../src/coordinator/limits.ts";
import { Metrics } from "../../src/telemetry/metrics.ts";

export const TTL = 9_000;
const OWNER = { host: "h", pid: 1, label: "" };
const QUIET = { epoch: 5, lastToken: 5, phase: "serving", cause: "", outcome: "kept", nextSweepMs: TTL, settled: [] };

/** The pump waits for one turn of the event loop before a batch, and for one after a failure. */
async function settle() {
  for (let turn = 0; turn < 5; turn++) await new Promise(setImmediate);
}

export class SteppedClock {
  #now = 0;
  #timers = new Set();

  now() {
    return this.#now;
  }

  after(ms, ring) {
    const timer = { at: this.#now + ms, ring };
    this.#timers.add(timer);
    return () => this.#timers.delete(timer);
  }

  async advance(ms) {
    const end = this.#now + ms;
    for (;;) {
      await settle();
      const [next] = [...this.#timers].filter(({ at }) => at <= end).sort((a, b) => a.at - b.at);
      this.#now = next?.at ?? end;
      if (!next) return;
      this.#timers.delete(next);
      next.ring();
    }
  }
}

export class Stage {
  clock = new SteppedClock();
  metrics = new Metrics();
  logs = [];
  /** Every batch that was sent. Those with no commands are answered at once, with `state`. */
  batches = [];
  state = { ...QUIET };
  /** What normal replies say of the roster, besides a view that is valid for a TTL. */
  standing = { seenAt: 1, version: 1, leftTtlMs: 0, leftAgoMs: 1e9, unusedMs: 0 };
  /** How far Redis's clock is ahead of ours. */
  clockOffsetMs = 1e12;
  peers = [];
  /** Which Redis server has each namespace, if not the first. */
  servers = {};
  /** While it is set, every batch fails with it. */
  failure;
  #underWay;

  constructor(limits, { durable = false } = {}) {
    const apply = (batch) =>
      new Promise((resolve, reject) => {
        this.batches.push(batch);
        if (this.failure) reject(this.failure);
        else if (batch.commands.length === 0) resolve(this.#reply(batch, []));
        else this.#underWay = { batch, resolve, reject };
      });
    const logAt = (level) => (_fields, message) => this.logs.push(`${level}: ${message}`);
    this.coordinator = new Coordinator({
      store: {
        durable,
        apply,
        peers: () => this.peers,
        onHint: (_id, listener) => (this.hint = (hint = "n") => listener(hint)),
      },
      clock: this.clock,
      log: { info: logAt("info"), warn: logAt("warn"), error: logAt("error") },
      metrics: this.metrics,
      limits: { ...DEFAULT_LIMITS, ...limits },
      maxTtlMs: () => TTL,
    });
    this.coordinator.announce({ label: "here", seat: "" });
  }

  /** The session gets `frames`, and then `ending`: a reason, or "closed". */
  lease(requests = [], { namespace = "n", ...proposal } = {}) {
    const frames = [];
    const peer = {
      send: (frame) => frames.push(frame),
      end: (refusal) => (session.ending = refusal?.reason ?? "closed"),
    };
    const terms = { secret: randomBytes(16), stream: 1, ttlMs: TTL, owner: OWNER, ...proposal };
    const session = this.coordinator.openLease(namespace, peer, terms, requests);
    return Object.assign(session, { frames });
  }

  async openedLease(requests, proposal) {
    const session = this.lease(requests, proposal);
    await this.answer([{ type: "opened" }]);
    return session;
  }

  /** Returns what its client is told, as it grows. */
  hold(options) {
    const told = [];
    const peer = {
      queued: () => told.push("queued"),
      granted: (_terms, token) => told.push(`granted ${token}`),
      renewed: () => told.push("renewed"),
      end: (refusal) => told.push(refusal?.reason ?? "released"),
    };
    return { told, hold: this.coordinator.openHold("n", peer, { name: "x", ttlMs: TTL, owner: OWNER, ...options }) };
  }

  async sweepsIn(ms) {
    const before = this.batches.length;
    await this.clock.advance(ms);
    return this.batches.length - before;
  }

  /** The commands of the batch that waits for an answer. */
  async commands() {
    await settle();
    return this.#underWay?.batch.commands.map(({ command }) => command) ?? [];
  }

  /** The events go to the batch's first stream. */
  async answer(events, state) {
    const { batch, resolve } = await this.#take();
    Object.assign(this.state, state);
    resolve(
      this.#reply(
        batch,
        events.map((event) => ({ handle: batch.commands[0].sender.handle, ...event })),
      ),
    );
    await settle();
  }

  async fail(error) {
    (await this.#take()).reject(error);
    await settle();
  }

  #reply(batch, events) {
    const now = this.clock.now() + this.clockOffsetMs;
    const { epoch, phase } = this.state;
    const members = batch.rosterVersion === this.standing.version ? undefined : this.standing.members;
    const standing = ["serving", "joining"].includes(phase)
      ? { viewUntil: now + TTL, ...this.standing, members }
      : undefined;
    const server = this.servers[batch.namespace] ?? "first";
    return { server, applied: batch.epoch === epoch && phase !== "asking", now, standing, ...this.state, events };
  }

  async #take() {
    await settle();
    const underWay = this.#underWay;
    this.#underWay = undefined;
    return underWay;
  }
}
