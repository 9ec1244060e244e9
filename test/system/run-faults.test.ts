import { setTimeout as sleep } from "node:timers/promises";
import { type Client, connect } from "tenure";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { Coordinator } from "../support/coordinator.mjs";
import { startInTurn, tenure } from "../support/process.mjs";
import { Relay } from "../support/relay.mjs";
import { queueBehind, Script, started } from "../support/run.mjs";
import { eventually } from "../support/scene.mjs";
import { emptyDatabase } from "../support/shared-redis.mjs";

// These tests mostly wait, and their processes start in turn.
vi.setConfig({ maxConcurrency: 6 });

const TTL_MS = 6_000;
let redis: { url: string };
let coordinator: Coordinator;
let client: Client;

function shell(address, name, script, { flags = [], until = started } = {}) {
  return startInTurn(async () => {
    // A group of its own, as a shell would give it.
    const wrapper = tenure(["run", name, "--address", address, ...flags, "--", "sh", "-c", script], { detached: true });
    await until(wrapper);
    return wrapper;
  });
}

beforeAll(async () => {
  redis = await emptyDatabase();
  coordinator = await Coordinator.start({ redis, maxTtl: `${TTL_MS}ms` });
  client = await connect({ address: coordinator.address });
  await client.withLock("recovery is over", () => {});
});

afterAll(async () => {
  await client.close();
  await coordinator.stop();
});

describe.concurrent("the whole group gets TERM, and is gone before the next grant, when", () => {
  const lost = { code: 75, stderr: expect.stringMatching(/lost.*the command was ended/) };
  const killed = { signal: "SIGKILL" };
  const faults = {
    "the network goes dark": [lost, ({ relay }) => void relay.discard()],
    "only replies are lost": [lost, ({ relay }) => void relay.discard("down")],
    "the connection is reset for good": [lost, ({ relay }) => cut(relay)],
    "the wrapper is killed": [killed, ({ wrapper }) => wrapper.signal("SIGKILL")],
    "the wrapper's group is killed": [killed, ({ wrapper }) => process.kill(-wrapper.pid, "SIGKILL")],
    "the wrapper is stopped": [lost, ({ wrapper }) => wrapper.signal("SIGSTOP")],
    "the wrapper is stopped, and its connection reset": [
      lost,
      ({ wrapper, relay }) => {
        wrapper.signal("SIGSTOP");
        relay.reset();
      },
    ],
    "the wrapper wakes from a pause in which it was cut off": [
      lost,
      async ({ wrapper, relay }) => {
        wrapper.signal("SIGSTOP");
        cut(relay);
        await wrapper.waitFor(/TERM/);
        wrapper.signal("SIGCONT");
      },
    ],
    "the command is stopped, and the wrapper killed": [
      killed,
      ({ wrapper, pids }) => {
        process.kill(-pids[0], "SIGSTOP");
        wrapper.signal("SIGKILL");
      },
    ],
    "the watchdog is killed": [lost, ({ watchdog }) => process.kill(watchdog, "SIGKILL")],
    "the watchdog is stopped, and the connection reset": [
      lost,
      ({ watchdog, relay }) => {
        process.kill(watchdog, "SIGSTOP");
        cut(relay);
      },
    ],
    "the watchdog gets TERM, and the wrapper is killed": [
      killed,
      ({ watchdog, wrapper }) => {
        process.kill(watchdog, "SIGTERM");
        wrapper.signal("SIGKILL");
      },
    ],
  };

  test.for(Object.keys(faults))("%s", async (name) => {
    const [ending, inflict] = faults[name];
    await using relay = await Relay.start(coordinator.port);
    await using wrapper = await shell(relay.address, name, Script.stubborn);
    const command = await started(wrapper);
    const next = await queueBehind(client, name, command.pids);
    await inflict({ relay, wrapper, ...command });
    const { token, survivors } = await next.granted;
    expect(survivors).toEqual([]);
    expect(token).toBeGreaterThan(command.token);
    wrapper.signal("SIGCONT");
    expect(await wrapper.exited).toMatchObject({ ...ending, stdout: expect.stringMatching(/\d\nTERM\n$/) });
  });
});

test.runIf(process.platform === "linux")("a group that `timeout` makes inside a script is ended too", async () => {
  const script = `timeout 40 sh -c 'trap "" TERM; echo "up 0 0 $PPID $$"; exec sleep 40'; true`;
  await using wrapper = await shell(coordinator.address, "timeout", script);
  const next = await queueBehind(client, "timeout", (await started(wrapper)).pids);
  wrapper.signal("SIGKILL");
  expect((await next.granted).survivors).toEqual([]);
});

function cut(relay) {
  relay.refuse();
  relay.reset();
}

describe.concurrent("a signal at the moment of the grant leaves nothing running:", () => {
  test.for([
    ["SIGHUP", 129],
    ["SIGINT", 130],
    ["SIGTERM", 143],
    ["SIGKILL", null],
  ])("%s", async ([signal, code]) => {
    for (const delayMs of [0, 3, 10]) {
      const name = `${signal} after ${delayMs} ms;`;
      const lock = await client.acquire(name);
      const waiters = async () => (await client.locks({ prefix: name }).next()).value.waiters;
      const until = () => eventually(async () => expect(await waiters()).toBe(1), { timeout: 30_000 });
      await using wrapper = await shell(coordinator.address, name, "echo $$; exec sleep 40", { until });
      const pids = [];
      wrapper.child.stdout.on("data", (text) => pids.push(Number(text)));
      const next = await queueBehind(client, name, pids);
      await lock.release();
      if (delayMs) await sleep(delayMs);
      wrapper.signal(signal);
      expect((await next.granted).survivors).toEqual([]);
      // Its output closes only when the command has gone too.
      expect(await Promise.race([wrapper.exited, sleep(20_000, "still open", { ref: false })])).toMatchObject({ code });
    }
  });
});

describe.concurrent("the lock", () => {
  test("of a killed wrapper is handed on while its TTL still has time to run", async () => {
    await using wrapper = await shell(coordinator.address, "handed on", Script.polite, {
      flags: ["--drop-grace", "1s"],
    });
    await wrapper.stop();
    // Silence alone would keep it for at least two thirds of the TTL.
    await client.withLock("handed on", { waitMs: TTL_MS / 2 }, ({ held }) => expect(held).toBe(true));
  });

  test("is renewed while a command takes twice the TTL to act on TERM", async () => {
    const script = `trap "sleep 4; echo done; exit 7" TERM; ${Script.polite}`;
    await using wrapper = await shell(coordinator.address, "slow", script, {
      flags: ["--ttl", "2s", "--drop-grace", "2s"],
    });
    const next = await queueBehind(client, "slow", (await started(wrapper)).pids);
    wrapper.signal("SIGTERM");
    expect((await next.granted).survivors).toEqual([]);
    expect(await wrapper.exited).toMatchObject({ code: 7, stdout: expect.stringContaining("done") });
  });
});

describe.concurrent("a healthy command is left alone through", () => {
  const disturbances = {
    "renewals alone": () => {},
    "a brief cut": async ({ relay }) => {
      cut(relay);
      await sleep(200);
      relay.heal();
    },
    "a brief pause of the wrapper": async ({ wrapper }) => {
      wrapper.signal("SIGSTOP");
      await sleep(200);
      wrapper.signal("SIGCONT");
    },
    "a stop of the watchdog": ({ watchdog }) => process.kill(watchdog, "SIGSTOP"),
    "its coordinator's crash and restart": ({ own, relay }) => restart(own, relay, "SIGKILL"),
    "its coordinator's drain and restart": ({ own, relay }) => restart(own, relay, "SIGTERM"),
  };

  /** The address is dead for a set time. A real start would take as long as the machine's load made it. */
  async function restart(own, relay, signal) {
    const stopped = own.stop(signal);
    await sleep(300);
    relay.targetPort = coordinator.port;
    await stopped;
  }

  test.for(Object.keys(disturbances))("%s", async (name) => {
    const restarts = name.includes("restart");
    await using own = restarts ? await Coordinator.start({ redis, maxTtl: `${TTL_MS}ms` }) : undefined;
    await using relay = await Relay.start((own ?? coordinator).port);
    await using wrapper = await shell(relay.address, name, Script.polite);
    const { watchdog } = await started(wrapper);
    await disturbances[name]({ relay, wrapper, watchdog, own });
    await sleep(TTL_MS);
    expect(await client.tryAcquire(name)).toBeNull();
    wrapper.child.stdin.end();
    expect(await wrapper.exited).toMatchObject({ code: 0, stderr: "" });
  });
});
