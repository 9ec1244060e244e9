// Builds the Spring Boot starter once, and runs its example on Boot 3 and on Boot 4, as two nodes of one application.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import pg from "pg";
import { connect } from "tenure";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { MAVEN_ENV, QUICK } from "../support/jvm.mjs";
import { outputOf } from "../support/output.mjs";
import { PostgresServer } from "../support/postgres.mjs";
import { servePrivately } from "../support/private-server.mjs";
import { Process, ROOT, temporaryDirectory } from "../support/process.mjs";
import { eventually } from "../support/scene.mjs";

vi.setConfig({ testTimeout: 300_000, hookTimeout: 900_000 });

const BOOTS = { 3: "3.5.16", 4: "4.2.0" };
const STARTER = "clients/java/spring-boot-starter";
const OK = { status: 200 };
const failure = (pattern) => ({ status: 500, text: expect.stringMatching(pattern) });
const times = (length, make) => Promise.all(Array.from({ length }, (_, index) => make(index)));
const patiently = (assertion) => eventually(assertion, { timeout: 120_000, interval: 100 });

/** One reactor, so that nothing is installed. The starter's profile checks its format and its warnings. */
async function build() {
  const root = temporaryDirectory();
  const copy = (from, to) =>
    cpSync(join(ROOT, from), join(root, to), { recursive: true, filter: (path) => basename(path) !== "target" });
  for (const folder of ["clients/java", "clients/fence", "proto"]) copy(folder, folder);
  const edit = (path, change) => writeFileSync(join(root, path), change(readFileSync(join(root, path), "utf8")));
  for (const [boot, version] of Object.entries(BOOTS)) {
    copy(`${STARTER}/example`, `boot${boot}`);
    edit(`boot${boot}/pom.xml`, (pom) => pom.replace(BOOTS[4], version).replace(">bank<", `>bank${boot}<`));
  }
  const modules = ["clients/java", STARTER, "boot3", "boot4"].map((path) => `<module>${path}</module>`);
  writeFileSync(
    join(root, "pom.xml"),
    `<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>all</artifactId>
      <version>0</version><packaging>pom</packaging><modules>${modules.join("")}</modules></project>`,
  );
  const goals = ["package", "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath"];
  const options = ["--batch-mode", "--quiet", "-Pstrict", "-DskipTests", "-Dmdep.outputFile=target/classpath"];
  await outputOf(new Process("mvn", [...options, ...goals], { cwd: root, env: MAVEN_ENV }));
  return root;
}

let root, coordinator, postgres, pool, client;
const nodes = {};
let lastAccount = 0;

async function startNode(boot, ttl) {
  const cwd = join(root, `boot${boot}`);
  const classes = `target/classes:target/test-classes:${readFileSync(join(cwd, "target/classpath"), "utf8")}`;
  const settings = {
    "server.address": "127.0.0.1",
    "server.port": 0,
    "spring.datasource.url": `jdbc:postgresql://127.0.0.1:${postgres.port}/postgres?user=tenure`,
    "spring.datasource.hikari.maximum-pool-size": 15,
    "spring.lifecycle.timeout-per-shutdown-phase": "5m",
    "management.endpoints.web.exposure.include": "health,metrics",
    "tenure.address": coordinator.address,
    "tenure.label": `boot${boot}`,
    "tenure.ttl": ttl,
    "tenure.wait-at-most": "4m",
    "tenure.shutdown-timeout": "4m",
  };
  const args = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
  const java = new Process("java", [...QUICK, "-cp", classes, "bank.BankApplication", ...args], { cwd });
  const call = async (method, path) => {
    const [, port] = await java.waitFor(/Tomcat started on port (\d+)/);
    // A connection that is kept could be closed by Tomcat just as it is used again.
    const response = await fetch(`http://127.0.0.1:${port}${path}`, { method, headers: { connection: "close" } });
    return { status: response.status, text: await response.text() };
  };
  nodes[boot] = {
    java,
    post: (path) => call("POST", path),
    get: async (path) => JSON.parse((await call("GET", path)).text),
    shedLock: async (query) => JSON.parse((await call("POST", `/shedlock/lock/${query}`)).text),
  };
  await java.waitFor(/Started BankApplication/);
}

const valueIn = async (sql, ...values) => Number(Object.values((await pool.query(sql, values)).rows[0])[0]);
const balanceOf = (id) => valueIn("SELECT balance FROM account WHERE id = $1", id);
const blockedOn = (table) =>
  valueIn("SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE $1", `%${table}%`);
const fenceRows = (name) => valueIn("SELECT count(*) FROM tenure_fence WHERE resource = $1", Buffer.from(name));

async function newAccount() {
  const id = ++lastAccount;
  await pool.query("INSERT INTO account (id, balance) VALUES ($1, 0)", [id]);
  return id;
}

beforeAll(async () => {
  root = await build();
  [coordinator, postgres] = [await servePrivately([]), await PostgresServer.start()];
  pool = new pg.Pool({ connectionString: postgres.url });
  await pool.query(`CREATE TABLE account (id bigint PRIMARY KEY, balance bigint NOT NULL);
    CREATE TABLE deposit (reference varchar(255) PRIMARY KEY); CREATE TABLE tick (run text)`);
  await coordinator.stop("SIGTERM");
  // The test has to wait out the lease of the node that it freezes.
  await Promise.all([startNode(3, "15s"), startNode(4, "30s")]);
});

afterAll(async () => {
  await Promise.all(Object.values(nodes).map(({ java }) => java.stop()));
  await Promise.all([client?.close(), pool?.end()]);
  await Promise.all([coordinator?.stop("SIGTERM"), postgres?.stop()]);
});

test("both nodes start while the coordinator is down, and their health follows it", async () => {
  const health = async (node) => (await node.get("/actuator/health")).components.tenure;
  for (const [boot, node] of Object.entries(nodes)) {
    expect(node.java.stdout).toContain(`(v${BOOTS[boot]})`);
    expect(await health(node)).toMatchObject({ status: "DOWN", details: { reason: "UNREACHABLE" } });
  }
  await coordinator.restart();
  client = await connect({ address: coordinator.address, ttlMs: 30_000 });
  for (const node of Object.values(nodes)) await patiently(async () => expect((await health(node)).status).toBe("UP"));
});

test("a scheduled method runs once for each time, in a fenced transaction", async () => {
  await patiently(async () => expect((await client.inspect("tenure:job:tick")).holders).toHaveLength(2));
  const before = await valueIn("SELECT count(*) FROM tick");
  await patiently(async () => expect(await valueIn("SELECT count(*) FROM tick")).toBeGreaterThan(before + 2));
  await (await client.job("tick")).pause();
  expect(await valueIn("SELECT count(*) - count(DISTINCT run) FROM tick")).toBe(0);
  expect(await fenceRows("tenure:job:tick")).toBe(1);
  const report = await client.job("Bank.report");
  expect(await report.wait((await report.trigger()).id)).toMatchObject({ state: "succeeded" });
});

test.each(["annotation", "withLock", "acquire"])(
  "with open-in-view, an entity loaded before the lock keeps 20 of 20 deposits: %s",
  async (how) => {
    const id = await newAccount();
    const gate = await client.acquire(`account/${id}`);
    const answers = times(20, (index) => nodes[3 + (index % 2)].post(`/loaded-first/${how}/${id}`));
    // So every request has read a balance of 0.
    await patiently(async () => expect((await client.inspect(`account/${id}`)).waiters).toBe(20));
    await gate.release();
    for (const answer of await answers) expect(answer).toMatchObject(OK);
    expect(await balanceOf(id)).toBe(20);
  },
);

describe.each([3, 4])("Boot %i", (boot) => {
  const post = (path) => nodes[boot].post(path);

  test("a change made before the lock is refused", async () => {
    const id = await newAccount();
    expect(await post(`/loaded-first/changed/${id}`)).toEqual(failure(/unsaved changes/));
    expect(await balanceOf(id)).toBe(0);
  });

  test("an exclusive lock is refused inside a transaction, and a semaphore is not", async () => {
    for (const how of ["annotation", "withLock", "acquire", "reentrantLock"])
      expect(await post(`/in-transaction/${how}`)).toEqual(failure(/^IllegalTransactionState.*inside a transaction/));
    expect(await post("/in-transaction/semaphore")).toMatchObject(OK);
  });

  test("JdbcTemplate joins Fence.fenced, and what cannot join is refused", async () => {
    const id = await newAccount();
    expect(await post(`/fenced/throw/${id}`)).toEqual(failure(/overdrawn/));
    expect(await post(`/fenced/jpa/${id}`)).toEqual(failure(/^IllegalTransactionState/));
    expect(await post(`/fenced/in-transaction/${id}`)).toEqual(failure(/Fence.fenced was called inside/));
    expect(await balanceOf(id)).toBe(0);
    expect(await post(`/fenced/commit/${id}`)).toMatchObject(OK);
    expect(await balanceOf(id)).toBe(2);
  });

  test("a loss is raised and rolls back, and never replaces the business exception", async () => {
    const id = await newAccount();
    expect(await post(`/lost/return/${id}`)).toEqual(failure(/^LockLostException/));
    for (const how of ["throw", "unlock"]) expect(await post(`/lost/${how}/${id}`)).toEqual(failure(/overdrawn/));
    expect(await balanceOf(id)).toBe(0);
  });

  test("a stale token is refused before any read or write, unless the fence is off", async () => {
    const id = await newAccount();
    await pool.query("INSERT INTO tenure_fence VALUES ($1, $2, false, now())", [
      Buffer.from(`account/${id}`),
      Number.MAX_SAFE_INTEGER,
    ]);
    // More often than the pool has connections, so that a refusal cannot leak one.
    for (let count = 0; count < 6; count++) {
      for (const path of [`/accounts/${id}/deposits/stale?amount=1`, `/locked/read/${id}`, `/locked/withLock/${id}`])
        expect(await post(path)).toEqual(failure(/^StaleTokenException/));
    }
    for (const how of ["readPlainly", "withLockPlainly"])
      expect(await post(`/locked/${how}/${id}`)).toEqual(failure(/^StaleTokenException/));
    expect(await post(`/locked/underUnfenced/${id}`)).toEqual(failure(/taken with fence = false/));
    expect(await post(`/locked/unfenced/${id}`)).toMatchObject(OK);
    expect(await balanceOf(id)).toBe(1);
  });

  test("a locked method can call another, or begin a second transaction", async () => {
    const id = await newAccount();
    expect(await post(`/locked/nested/${id}`)).toMatchObject(OK);
    expect(await balanceOf(id)).toBe(2);
  });

  test("a second transaction does not commit once the database has ended the fenced one around it", async () => {
    const id = await newAccount();
    expect([(await post(`/locked/outerEnded/${id}`)).status, await balanceOf(id)]).toEqual([500, 0]);
  });

  test("a method that only tries is refused while the lock is held", async () => {
    const id = await newAccount();
    await client.withLock(`account/${id}`, async () =>
      expect(await post(`/locked/unfenced/${id}`)).toEqual(failure(/^LockBusyException/)),
    );
  });

  test("an @Async method is locked while it works", async () => {
    expect(await post("/locked/async/0")).toEqual({ status: 200, text: "holders: 1" });
  });

  test("a name with a part that is null, or differs between nodes, is refused", async () => {
    expect(await post("/locked/null/0")).toEqual(failure(/#id is null/));
    expect(await post("/locked/identity/0")).toEqual(failure(/#id has no toString/));
  });

  test.each([
    ["Private", /@Locked cannot work.*private method/],
    ["Final", /@Locked cannot work.*final method/],
    ["Promise", /@Locked cannot work.*outlive the lock/],
    ["Reactive", /@Locked cannot work.*outlive the lock/],
    ["Braces", /@Locked cannot work.*in braces/],
    ["Cron", /@TenureScheduled cannot work.*6 fields/],
  ])("an annotation that cannot work stops the start: %s", async (bean, refusal) => {
    expect((await post(`/start/${bean}`)).text).toMatch(refusal);
  });

  test("items are written and read by the application's Jackson", async () => {
    expect(await post(`/items/payments${boot}`)).toEqual({ status: 200, text: "Payment[due=2030-01-02]" });
    const seen = [];
    const job = await client.job(`payments${boot}`, { consume: (item) => seen.push(item) });
    await job.wait((await post(`/items/payments${boot}/send`)).text);
    await job.close();
    expect(seen).toEqual([{ due_on: "2030-01-02" }]);
  });

  test("a trigger's trace reaches its consumer", async () => {
    await post(`/items/traced${boot}`);
    await nodes[boot].java.waitFor(new RegExp(`traced${boot} continues the trace of /items/traced${boot}`));
  });

  test("waits, holds and items are observed", async () => {
    for (const name of ["tenure.wait", "tenure.hold", "tenure.consume"]) {
      await patiently(async () => {
        const { measurements } = await nodes[boot].get(`/actuator/metrics/${name}`);
        expect(measurements.find(({ statistic }) => statistic === "COUNT").value).toBeGreaterThan(0);
      });
    }
  });
});

test("an application needs no web server, database, Jackson or Actuator", async () => {
  const cwd = join(root, "boot3");
  const optional = /spring-(web|orm|jdbc|data|aspects)|hibernate|persistence|Hikari|jackson|actuator|tomcat|shedlock/;
  const jars = readFileSync(join(cwd, "target/classpath"), "utf8").split(":");
  const classes = ["target/test-classes", ...jars.filter((jar) => !optional.test(basename(jar)))].join(":");
  const args = [...QUICK, "-cp", classes, "bare.BareApplication", `--tenure.address=${coordinator.address}`];
  const { code, stdout, stderr } = await new Process("java", args, { cwd }).exited;
  expect(code, stdout + stderr).toBe(0);
  expect(stdout).toContain("holders: 1");
});

/** Resolves with the times between which it was taken. A short lock can end before a slow node has it, so this asks again. */
function takeShedLock(boot, query) {
  return patiently(async () => {
    const before = performance.now();
    expect(await nodes[boot].shedLock(query)).toBe(true);
    return { before, after: performance.now() };
  });
}

describe("ShedLock", () => {
  test("a lock is one node's until it is unlocked", async () => {
    for (const [holder, other] of [
      [3, 4],
      [4, 3],
    ]) {
      await takeShedLock(holder, "plain");
      expect(await nodes[other].shedLock("plain")).toBe(false);
      await nodes[holder].post("/shedlock/unlock/plain");
    }
  });

  test("@SchedulerLock skips a task within its lockAtLeastFor", async () => {
    expect((await nodes[4].post("/shedlock/task")).text).toBe("true");
    for (const node of Object.values(nodes)) expect((await node.post("/shedlock/task")).text).toBe("false");
  });

  test("a lock ends at lockAtLeastFor once it is unlocked, and otherwise at lockAtMostFor", async () => {
    const cases = { short: "least=1000", long: "least=4000", hung: "most=4000" };
    await Promise.all(
      Object.entries(cases).map(async ([name, query]) => {
        const { before } = await takeShedLock(3, `${name}?${query}`);
        if (name !== "hung") await nodes[3].post(`/shedlock/unlock/${name}`);
        expect((await takeShedLock(4, name)).after - before).toBeGreaterThan(Number(query.split("=")[1]) - 10);
      }),
    );
    // A late unlock must leave the successor's lock alone.
    await nodes[3].post("/shedlock/unlock/hung");
    await client.revoke("shedlock/hung");
    await patiently(async () => expect((await client.inspect("shedlock/hung")).holders).toEqual([]));
    expect(await nodes[3].shedLock("hung")).toBe(false);
  });
});

test("200 concurrent deposits on two nodes, one frozen past its lease in a deposit, lose none", async () => {
  const id = await newAccount();
  const failures = [];
  const deposit = async (node, reference) => {
    for (let attempt = 1; ; attempt++) {
      const { status, text } = await node.post(`/accounts/${id}/deposits/${reference}?amount=1`);
      if (status === 200) return;
      failures.push(text);
      expect(attempt, text).toBeLessThan(10);
    }
  };
  const queue = () => client.inspect(`account/${id}`);

  // A deposit looks in this table once it has read the balance, so it stops between its read and its write.
  const gate = await pool.connect();
  await gate.query("BEGIN; LOCK TABLE deposit");
  const first = times(100, (index) => deposit(nodes[3], `a${index}`));
  await patiently(async () => expect((await queue()).waiters).toBe(99));
  const second = times(100, (index) => deposit(nodes[4], `b${index}`));
  await patiently(async () => expect((await queue()).waiters).toBe(199));
  await patiently(async () => expect(await blockedOn("from deposit")).toBe(1));
  nodes[3].java.signal("SIGSTOP");
  try {
    await gate.query("COMMIT");
    gate.release();
    // The other node gets the lock, and only the fence keeps it from the balance.
    await patiently(async () => expect((await queue()).holders).toMatchObject([{ label: "boot4" }]));
    await patiently(async () => expect(await blockedOn("INTO tenure_fence")).toBe(1));
  } finally {
    nodes[3].java.signal("SIGCONT");
  }
  await Promise.all([first, second]);
  expect(failures).toContainEqual(expect.stringMatching(/^LockLostException/));
  expect([await balanceOf(id), await valueIn("SELECT count(*) FROM deposit")]).toEqual([200, 200]);
});

test("ShedLock's times outlast a crash of the holder", async () => {
  expect(await nodes[3].shedLock("running")).toBe(true);
  expect(await nodes[3].shedLock("ended?least=500000")).toBe(true);
  await nodes[3].post("/shedlock/unlock/ended");
  const { before } = await takeShedLock(3, "brief?most=6000");
  await nodes[3].java.stop("SIGKILL");
  await patiently(async () => expect((await client.inspect("shedlock/running")).holders).toEqual([]));
  for (const name of ["running", "ended"]) expect(await nodes[4].shedLock(name)).toBe(false);
  expect((await takeShedLock(4, "brief")).after - before).toBeGreaterThan(6_000 - 10);
});

test("a shutdown finishes the jobs, then the locks in use, and then closes the client", async () => {
  const { java, post } = nodes[4];
  const holders = async (name) => (await client.inspect(name)).holders;
  const gates = await pool.connect();
  await gates.query("SELECT pg_advisory_lock(1), pg_advisory_lock(2)");
  expect(await post("/busy")).toMatchObject(OK);
  await Promise.all([java.waitFor(/the item is at work/), java.waitFor(/the holder is at work/)]);

  java.signal("SIGTERM");
  await patiently(async () => expect(await holders("tenure:job:tick")).toEqual([]));
  await gates.query("SELECT pg_advisory_unlock(1)");
  await java.waitFor(/the item ended well/);
  await java.waitFor(/Graceful shutdown complete/);
  expect(await holders("busy")).toHaveLength(1);
  await gates.query("SELECT pg_advisory_unlock(2)");
  gates.release();
  expect((await java.exited).stdout).toContain("the holder ended well");
  expect(await holders("busy")).toEqual([]);
  expect(await (await client.job("busy")).runs()).toMatchObject([{ state: "succeeded" }]);
});
