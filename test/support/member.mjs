// A coordinator's part in a recovery, with no streams: it calls the script only when the test says so.
import { randomBytes } from "node:crypto";
import { createRequire } from "node:module";

const load = (path) => createRequire(import.meta.url)(`../../dist/src/${path}.js`);
const { Witness } = load("coordinator/recovery/witness");
const { systemClock } = load("coordinator/clock");

const kind = (options) => ({ also: [], shared: false, limit: 0, weight: 0, value: "", ...options });
export const OWNER = { host: "h", pid: 1, label: "" };
export const acquire = (id, name, options) => ({
  type: "acquire",
  request: { id, name, noWait: false, kind: options && kind(options) },
});
export const release = (id) => ({ type: "release", id });
export const open = { type: "open", ttlMs: 600_000, graceMs: 600_000, owner: OWNER, requests: [] };

/** The commands of the lease `a` + handle. `from` may also be `{ handle, stream }`. */
export function from(sender, ...commands) {
  const { handle = sender, stream = 1 } = sender;
  return commands.map((command) => ({ sender: { handle, leaseId: `a${handle}`, stream }, command }));
}

export class Member {
  id = randomBytes(6).toString("hex");
  #unused = false;

  /** `store` has `apply` and `call`. */
  constructor(store, namespace, { maxTtlMs = 600_000, seat = "", label = this.id } = {}) {
    this.store = store;
    this.witness = new Witness(namespace, `${this.id}.0`, maxTtlMs, { clock: systemClock, identity: { label, seat } });
  }

  /** One batch. If it learns of a recovery, the next has its report. */
  async apply(commands = [], more = {}) {
    const { witness } = this;
    const limits = { route: `${this.id}.1`, maxLeases: 10, maxWaiters: 10, sweep: true, unused: this.#unused };
    const batch = { ...witness.known(), ...witness.forBatch(more.sweep ?? true), ...limits, commands, ...more };
    const sentAt = systemClock.now();
    const result = await this.store.apply(batch);
    if (result.phase === "steady") {
      witness.seeSteady(batch, sentAt, result);
      return result;
    }
    witness.seeBatch(batch, sentAt, result);
    this.#unused = result.pause?.unused ?? false;
    if (result.epoch !== batch.epoch && result.pause?.cause) witness.startReport([], false);
    return result;
  }

  /** Learns the epoch, and reports if there is a recovery. */
  async catchUp() {
    await this.apply();
    return await this.apply();
  }

  async call(name, input) {
    return (await this.store.call({ ...this.witness.known(), name, input })).result;
  }

  leave() {
    this.witness.startReport([], true);
    return this.apply();
  }
}
