import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { TOPOLOGIES, until } from "../support/topologies/index.mjs";
import { injectFaults } from "./faults/schedule.mjs";
import { Recorder } from "./history/recorder.mjs";
import { StoreObserver } from "./history/store-observer.mjs";
import { ClientSlot } from "./traffic/client-slot.mjs";
import { WORKLOADS } from "./traffic/workloads.mjs";

const NAMESPACE = "chaos";
/** A Cluster node refuses writes for its first 2 s, so with a shorter TTL no holder there would live to reclaim. */
const MAX_TTLS_MS = { single: 3_000, sentinel: 3_000, cluster: 5_000 };
const CLIENTS = 6;
/** Many times what a healthy run needs, so that only a hang exceeds it. */
const PATIENCE_MS = 60_000;

const patiently = (promise) => Promise.race([promise, sleep(PATIENCE_MS, undefined, { ref: false })]);

/** Runs traffic and faults on one topology, and leaves the history and every server's log in `directory`. */
export async function recordRun(options) {
  const settings = { driver: "tenure", rate: 2_500, workloads: Object.keys(WORKLOADS), ...options };
  const stage = new Stage(settings, await TOPOLOGIES[settings.topology].start({ downAfterMs: 600 }));
  try {
    await stage.start();
    await injectFaults(stage, settings);
    if (settings.driver === "tenure") await stage.windDown();
  } catch (error) {
    stage.recorder.record("crash", { who: "the harness", output: error.stack });
  } finally {
    await stage.stop();
  }
}

/** The processes of one run, as faults see them. */
class Stage {
  clients = [];
  coordinators = [];
  #logged = new WeakSet();

  constructor(settings, topology) {
    Object.assign(this, { settings, topology, network: topology.network, maxTtlMs: MAX_TTLS_MS[settings.topology] });
    this.recorder = new Recorder(settings.directory, "harness");
    this.observer = new StoreObserver(topology, NAMESPACE, this.recorder);
  }

  async start() {
    const { seed, topology, driver, durationMs } = this.settings;
    this.recorder.record("run", { seed, topology, durationMs, maxTtlMs: this.maxTtlMs });
    for (let index = 0; driver === "tenure" && index < 2; index++) {
      const coordinator = await this.topology.startCoordinator({ maxTtl: `${this.maxTtlMs}ms` });
      this.coordinators.push(Object.assign(coordinator, { name: `coordinator-${index}` }));
    }
    this.#watchServers();
    for (let slot = 0; slot < CLIENTS; slot++) this.clients.push(this.#clientIn(slot));
    for (const client of this.clients) client.start();
    await this.observer.watchRecoveries();
    await patiently(Promise.all(this.clients.map((client) => client.process.waitFor(/^started$/m))));
    // A new Redis grants nothing for one window, and the first fault should find locks held.
    await sleep(this.maxTtlMs + 2_000);
    this.recorder.record("storm");
  }

  primary() {
    this.#watchServers();
    return this.topology.primary(NAMESPACE);
  }

  replicas() {
    return this.topology.replicas(NAMESPACE);
  }

  /** A coordinator refuses to start while Redis is out of reach, so this tries again as a supervisor would. */
  async revive(coordinator) {
    await until(`${coordinator.name} to start`, () => coordinator.restart().then(() => true));
    this.#watchServers();
  }

  async windDown() {
    this.recorder.record("calm", { clients: this.clients.map((client) => client.id) });
    for (const [order, answer] of Object.entries({ drain: "drained", settle: "settled", rest: "rested" })) {
      await patiently(Promise.allSettled(this.clients.map((client) => client.order(order, answer))));
    }
    await this.observer.recordIdleLocks();
    // Some leases end by a goodbye, and some by a crash.
    await patiently(
      Promise.all(this.clients.map((client, slot) => (slot < CLIENTS / 2 ? client.close() : client.stop()))),
    );
    await this.observer.recordFinalKeys();
    this.recorder.record("end");
  }

  async stop() {
    this.observer.stop();
    this.#watchServers();
    await Promise.all(this.clients.map((client) => client.stop()));
    await this.topology.stop();
    this.recorder.flush();
  }

  /** Even slots have a grace equal to the TTL. The last two have a TTL below the maximum, and one renews in a thread. */
  #clientIn(slot) {
    const { directory, seed, driver, rate, workloads } = this.settings;
    const addresses = this.coordinators.map((coordinator) => coordinator.relayedAddress);
    if (slot % 4 > 1) addresses.reverse();
    const ttlMs = slot < CLIENTS - 2 ? this.maxTtlMs : 2_100;
    const target = driver === "tenure" ? { address: addresses.join(",") } : { redisUrl: this.topology.url };
    const dropGraceMs = slot % 2 === 0 || driver !== "tenure" ? ttlMs : undefined;
    const options = { ...target, namespace: NAMESPACE, ttlMs, dropGraceMs, renewInThread: slot === CLIENTS - 2 };
    const settings = { directory, seed, driver, rate, workloads, options, slot, slots: CLIENTS };
    return new ClientSlot(this.network, this.recorder, settings);
  }

  /** Saves each server's output when it ends. Faults end a process only by SIGKILL, so any other end is a crash. */
  #watchServers() {
    for (const { name, process } of [...this.coordinators, ...this.topology.members]) {
      if (this.#logged.has(process) || !process.stdout.match(/^listening on |Ready to accept|\+monitor/m)) continue;
      this.#logged.add(process);
      void process.exited.then(({ signal, stdout, stderr }) => {
        appendFileSync(join(this.settings.directory, `${name}.log`), stdout + stderr);
        if (signal !== "SIGKILL") this.recorder.record("crash", { who: name, output: (stdout + stderr).slice(-2_000) });
      });
    }
  }
}
