import { until } from "../../support/topologies/index.mjs";
import { now } from "./recorder.mjs";

/** What is known of the whole store, and of no namespace. */
const MARKER_PREFIX = "tenure:{~store}:";
const JOB_KEYS =
  /^job:[^:]+:(runs|queue|history|failures|skips|keys|claims|claimants|progress|busy|retries|suspects|(items|copies|set_aside|errors):\d+)$/;

/** Whether docs/redis-keys.md lets a key outlast every lease. `ttlMs` is as PTTL gives it. */
export function mayLast(key, ttlMs) {
  if (key === "handoffs" || key === "losses") return ttlMs !== -1;
  return (
    ["meta", "token", "memos", "memo_ends", "jobs", "job_changes", "commands", "command_times"].includes(key) ||
    JOB_KEYS.test(key)
  );
}

/** Records what Redis itself holds. It only reads, and goes round every cut. */
export class StoreObserver {
  constructor(topology, namespace, recorder, patienceMs) {
    Object.assign(this, { topology, namespace, recorder, patienceMs, prefix: `tenure:{${namespace}}:` });
  }

  /** Resolves once Redis has no recovery under way, or at `deadline`. */
  async untilRecovered(deadline) {
    const isOver = async () => {
      const primary = await this.topology.primary(this.namespace);
      return (await primary.call("HEXISTS", `${this.prefix}meta`, "recovery")) === 0;
    };
    await until("a recovery to end", isOver, deadline - now()).catch(() => {});
  }

  /** Records which locks remain while clients live on with only their anchors. */
  recordIdleLocks() {
    return this.#recordLeftovers("idle", ["HKEYS", `${this.prefix}locks`], (name) => !name.startsWith("anchor/"));
  }

  /** Records which keys remain once every client has gone. */
  recordFinalKeys() {
    return this.#recordLeftovers("ended", ["KEYS", "*"], async (key, primary) => {
      if (key.startsWith(MARKER_PREFIX)) return false;
      return !key.startsWith(this.prefix) || !mayLast(key.slice(this.prefix.length), await primary.call("PTTL", key));
    });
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
    await until("leftovers to go", isClean, this.patienceMs).catch(() => {});
    this.recorder.record("leftovers", { stage, left });
  }
}
