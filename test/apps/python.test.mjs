// Runs the examples for Django, Celery and FastAPI on those frameworks, and the guard on each library that it takes.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { afterAll, beforeAll, expect, vi } from "vitest";
import { MariaDbServer } from "../support/mariadb.mjs";
import { outputOf } from "../support/output.mjs";
import { installRequirements } from "../support/packages.mjs";
import { PostgresServer } from "../support/postgres.mjs";
import { Process, ROOT } from "../support/process.mjs";
import { RedisServer } from "../support/redis.mjs";
import { eventually, sceneTests } from "../support/scene.mjs";

const PACKAGE = join(ROOT, "clients/python");
const EXAMPLES = join(PACKAGE, "examples/frameworks");
const PYTHON = join(EXAMPLES, ".venv/bin/python");
const DEPOSITS = 40;

const textOf = (...path) => readFileSync(join(...path), "utf8");

// No test here waits for a lease to end, and a long one outlasts a busy machine.
const test = sceneTests({ atOnce: 2, ttlMs: 60_000 });
vi.setConfig({ testTimeout: 600_000 });
let postgres;
let mysql;
beforeAll(async () => {
  const start = async () => {
    postgres = await PostgresServer.start();
    mysql = await MariaDbServer.start();
  };
  await Promise.all([installRequirements(EXAMPLES, "--no-deps"), start()]);
}, 600_000);
afterAll(() => Promise.all([postgres?.stop(), mysql?.stop()]));

async function query(url, sql) {
  const connection = new pg.Client(url);
  await connection.connect();
  return connection.query(sql).finally(() => connection.end());
}

async function newDatabase(scene) {
  await query(postgres.url, `CREATE DATABASE "${scene.namespace}"`);
  return postgres.url.replace(/postgres$/, scene.namespace);
}

/** Its workers are in its process group, and end with it. */
function python(scene, args, variables) {
  const env = { ...scene.environment, PYTHONPATH: join(PACKAGE, "src"), ...variables };
  const started = new Process(PYTHON, args, { cwd: EXAMPLES, env, detached: true });
  let ended = false;
  started.exited.then(() => (ended = true));
  scene.own({
    stop() {
      try {
        if (!ended) process.kill(-started.pid, "SIGKILL");
      } catch (error) {
        if (error.code !== "ESRCH") throw error;
      }
      return started.exited;
    },
  });
  return started;
}

/** `start` resolves with a function that deposits many times at once, and gives each new balance or "stale". */
function example(name, start) {
  test(`${name}: concurrent deposits lose nothing, and a stale token writes nothing`, async (scene) => {
    const url = await newDatabase(scene);
    await query(url, textOf(EXAMPLES, "schema.sql") + textOf(ROOT, "clients/fence/postgres/install.sql"));
    const deposit = await start(scene, { DATABASE_URL: url });

    const balances = await deposit(1, DEPOSITS);
    expect(balances.sort((a, b) => a - b)).toEqual(Array.from({ length: DEPOSITS }, (_, index) => index + 1));

    // As if a later holder had been there first.
    await query(url, `INSERT INTO tenure_fence VALUES ('account/2', ${Number.MAX_SAFE_INTEGER}, false, now())`);
    expect(await deposit(2, 1)).toEqual(["stale"]);
    const { rows } = await query(url, "SELECT balance FROM account ORDER BY id");
    expect(rows).toEqual([{ balance: DEPOSITS }, { balance: 0 }]);
  });
}

function overHttp(origins) {
  async function post(account, index) {
    const url = `${origins[index % origins.length]}/accounts/${account}/deposits`;
    // A server may close an idle connection just as it is reused.
    const response = await fetch(url, { method: "POST", headers: { connection: "close" } });
    const text = await response.text();
    expect([200, 409], text).toContain(response.status);
    return response.ok ? JSON.parse(text).balance : "stale";
  }
  return (account, times) => Promise.all(Array.from({ length: times }, (_, index) => post(account, index)));
}

test("the guard keeps its rules on Django, SQLAlchemy, asyncpg and async psycopg", async (scene) => {
  const files = ["django_rules.py", "library_rules.py"].map((file) => join(PACKAGE, "tests/frameworks", file));
  const variables = { DATABASE_URL: await newDatabase(scene), MYSQL_URL: mysql.url };
  const pytest = python(scene, ["-m", "pytest", "--quiet", "--tb=short", "--noconftest", ...files], variables);
  expect(await outputOf(pytest)).toMatch(/\d+ passed/);
});

test("the page's samples are parts of the examples", () => {
  const examples = ["django", "celery", "fastapi"].map((name) => textOf(EXAMPLES, `${name}_app.py`));
  const samples = [...textOf(ROOT, "docs/python-frameworks.md").matchAll(/^```python\n(.*?)^```/gms)];
  expect(samples.map(([, code]) => examples.findIndex((text) => text.includes(code)))).toEqual([0, 1, 2]);
});

example("Django", async (scene, variables) => {
  const options = ["--preload", "--workers=2", "--threads=4", "--timeout=0", "--bind=127.0.0.1:0"];
  const server = python(scene, ["-m", "gunicorn", ...options, "--no-control-socket", "django_app"], variables);
  return overHttp([(await server.waitFor(/Listening at: (\S+) /))[1]]);
});

example("FastAPI", async (scene, variables) => {
  const servers = [0, 1].map(() => python(scene, ["-m", "uvicorn", "--port=0", "fastapi_app:app"], variables));
  const origins = await Promise.all(servers.map(async (server) => (await server.waitFor(/running on (\S+) /))[1]));
  const probe = () => fetch(`${origins[0]}/ready`, { headers: { connection: "close" } });
  await eventually(async () => expect((await probe()).status).toBe(200), { timeout: 100_000 });
  return overHttp(origins);
});

const SEND = `
import json, sys
from celery_app import deposit, tenure
results = [deposit.delay(int(sys.argv[1])) for _ in range(int(sys.argv[2]))]
ends = [result.get(propagate=False) for result in results]
print(json.dumps(["stale" if "StaleTokenError" in repr(end) else end for end in ends], default=repr))
`;

example("Celery", async (scene, database) => {
  const variables = { ...database, BROKER_URL: scene.own(await RedisServer.start()).url };
  const options = ["--pool=prefork", "--concurrency=3", "--without-mingle", "--without-gossip", "--loglevel=INFO"];
  await python(scene, ["-m", "celery", "--app=celery_app", "worker", ...options], variables).waitFor(/ ready\./);
  return async (account, times) =>
    JSON.parse(await outputOf(python(scene, ["-c", SEND, `${account}`, `${times}`], variables)));
});
