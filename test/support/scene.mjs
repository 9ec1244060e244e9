import { randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import { afterAll, test as baseTest, beforeAll, expect, vi } from "vitest";
import { Coordinator } from "./coordinator.mjs";
import { Process, ROOT, tenure } from "./process.mjs";
import { Relay } from "./relay.mjs";
import { emptyDatabase } from "./shared-redis.mjs";

/** The built package, as its users load it. */
export const sdk = createRequire(import.meta.url)(ROOT);

/** The TTL of a scene's clients, and its coordinators' maximum, unless the file gives another. */
export const TTL = 3_000;

/** For state that announces no event. `expect.poll` fails by chance among concurrent tests, when a sibling has just ended. */
export function eventually(assertion, { timeout = 15_000, interval = 25 } = {}) {
  return vi.waitFor(assertion, { timeout, interval });
}

/** Resolves with the error of a promise that must reject. */
export function failureOf(promise) {
  return promise.then(
    () => expect.unreachable("it should have failed"),
    (error) => error,
  );
}

/** Joins a queue. Resolves once queued, with the position and a promise of the lock. */
export function enqueue(client, name, options) {
  return new Promise((resolve, reject) => {
    const waiter = { lock: undefined };
    const onQueued = ({ position }) => resolve(Object.assign(waiter, { position }));
    waiter.granted = client.acquire(name, { ...options, onQueued });
    waiter.granted.then((lock) => {
      waiter.lock = lock;
      reject(new Error(`${name} was granted without a wait`));
    }, reject);
  });
}

/** What outlives leases by design: recent hand-offs and losses, sequences, and jobs and commands with their history. */
const LASTING_KEYS =
  /^(meta|token|handoffs|losses|commands|command_times|memos|memo_ends|jobs|job_changes|job:\d+:(runs|history|failures|skips|keys|set_aside:\d+|errors:\d+))$/;

/** One test's namespace, and all that the test starts. */
class Scene {
  namespace = randomUUID();
  #clients = [];
  #stoppable = [];

  constructor({ redis, coordinator, ttlMs }) {
    this.ttlMs = ttlMs;
    this.redis = redis;
    this.coordinator = coordinator;
  }

  /** `via` is anything with an address, or a list of such. */
  async client({ via = this.coordinator, ...options } = {}) {
    const address = [via].flat().map((each) => each.address);
    // A client draws its first address as it is made. These tests need it to be the first that they list.
    const draw = vi.spyOn(Math, "random").mockReturnValueOnce(0);
    const connecting = sdk.connect({
      address: address.join(),
      namespace: this.namespace,
      ttlMs: this.ttlMs,
      ...options,
    });
    draw.mockRestore();
    return this.adopt(await connecting);
  }

  /** Has a client closed before the check for leftovers. */
  adopt(client) {
    this.#clients.push(client);
    return client;
  }

  /** Runs `main(client, input)` in a process of its own. It travels as text, so it can use only globals. */
  worker(main, { via = this.coordinator, input, ...options } = {}) {
    const settings = JSON.stringify({ address: via.address, namespace: this.namespace, ttlMs: this.ttlMs, ...options });
    const run = `(client) => (${main})(client, ${JSON.stringify(input)})`;
    const script = `require(${JSON.stringify(ROOT)}).connect(${settings}).then(${run})`;
    return this.own(new Process(process.execPath, ["-e", script]));
  }

  /** The `tenure` command, pointed at this scene. */
  command(...args) {
    return this.own(tenure(args, { env: this.environment }));
  }

  get environment() {
    return { ...process.env, TENURE_ADDRESS: this.coordinator.address, TENURE_NAMESPACE: this.namespace };
  }

  async relay(target = this.coordinator) {
    return this.own(await Relay.start(target.port));
  }

  /** A coordinator that this test may break. It reaches Redis by `via`, if given. */
  async startCoordinator({ via, maxTtlMs = this.ttlMs } = {}) {
    const redis = via ? (via.url ?? `redis://${via.address}/${this.redis.db}`) : this.redis;
    return this.own(await Coordinator.start({ redis, maxTtl: `${maxTtlMs}ms` }));
  }

  own(stoppable) {
    this.#stoppable.push(stoppable);
    return stoppable;
  }

  async expectNothingLeft() {
    await Promise.all(this.#clients.map((client) => client.close()));
    const prefix = `tenure:{${this.namespace}}:`;
    await eventually(async () => {
      const keys = await this.redis.call("KEYS", `${prefix}*`);
      expect(keys.map((key) => key.slice(prefix.length)).filter((key) => !LASTING_KEYS.test(key))).toEqual([]);
    });
  }

  async stop() {
    await Promise.all(this.#clients.map((client) => client.close()));
    await Promise.all(this.#stoppable.map((each) => each.stop()));
  }
}

/**
 * Starts a coordinator for this file, and returns a `test` whose tests run together, each with a `scene`.
 * A test fails if it leaves lock state in Redis.
 */
export function sceneTests({ atOnce = 16, ttlMs = TTL } = {}) {
  const shared = { ttlMs };
  vi.setConfig({ maxConcurrency: 16, testTimeout: 120_000 });
  beforeAll(async () => {
    // Lowered any earlier, it would hold for the worker's later files too.
    vi.setConfig({ maxConcurrency: atOnce });
    shared.redis = await emptyDatabase();
    shared.coordinator = await Coordinator.start({ redis: shared.redis, maxTtl: `${ttlMs}ms` });
  });
  afterAll(() => shared.coordinator?.stop());

  return (name, body) =>
    baseTest.concurrent(name, async () => {
      const scene = new Scene(shared);
      try {
        await body(scene);
        await scene.expectNothingLeft();
      } finally {
        await scene.stop();
      }
    });
}
