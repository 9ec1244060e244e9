import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../../support/topologies/index.mjs";
import { now } from "./recorder.mjs";

const POLL_MS = 400;
const JOB_KEYS =
  /^job:[^:]+:(runs|queue|history|failures|keys|claims|claimants|busy|retries|suspects|(items|set_aside|errors):\d+)$/;

/** Whether docs/redis-keys.md lets a key outlast every lease. `ttlMs` is as PTTL gives it. */
export function mayLast(key, ttlMs) {
  if (key === "handoffs") return ttlMs !== -1;
  return ["meta", "token", "memos", "memo_ends", "jobs"].includes(key) || JOB_KEYS.test(key);
}

/** Records what Redis itself holds. It only reads, and goes round every cut. */
export class StoreObserver {
  #epochs = new Set();
  #watching = true;

  constructor(topology, namespace, recorder) {
    Object.assign(this, { topology, namespace, recorder, prefix: `tenure:{${namespace}}:` });
  }

  async watchRecoveries() {
    const nodes = [await this.topology.primary(this.namespace), ...(await this.topology.replicas(this.namespace))];
    for (const node of nodes) void this.#watch(node);
  }

  /** Records which locks remain while clients live on with only their anchors. */
  recordIdleLocks() {
    return this.#recordLeftovers("idle", ["HKEYS", `${this.prefix}locks`], (name) => !name.startsWith("anchor/"));
  }

  /** Records which keys remain once every client has gone. */
  recordFinalKeys() {
    return this.#recordLeftovers("ended", ["KEYS", "*"], async (key, primary) => {
      return !key.startsWith(this.prefix) || !mayLast(key.slice(this.prefix.length), await primary.call("PTTL", key));
    });
  }

  stop() {
    this.#watching = false;
  }

  async #recordLeftovers(stage, command, isLeftover) {
    let left = ["(Redis did not answer)"];
    const isClean = async () => {
      const primary = await this.topology.primary(this.namespace);
      const found = await primary.call(...command);
      const verdicts = await Promise.all(found.map((each) => isLeftover(each, primary)));
      left = found.filter((_, index) => verdicts[index]);
      return left.length === 0;
    };
    await until("leftovers to go", isClean, 30_000).catch(() => {});
    this.recorder.record("leftovers", { stage, left });
  }

  async #watch(node) {
    while (this.#watching) {
      const [epoch, cause] = await node.call("HMGET", `${this.prefix}meta`, "epoch", "cause").catch(() => []);
      if (epoch && this.#watching && !this.#epochs.has(epoch)) {
        // An epoch is the wall clock in microseconds when it began.
        const began = now() - (Date.now() - epoch / 1_000);
        this.recorder.record("recovery", {
          began,
          epoch: Number(epoch),
          cause,
          node: node.name,
          first: this.#epochs.size === 0,
        });
        this.#epochs.add(epoch);
      }
      await sleep(POLL_MS);
    }
  }
}
