import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { cp } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import mysql from "mysql2/promise";
import pg from "pg";
import { connect, InvalidArgumentError, StaleTokenError } from "tenure";
import * as mysqlFence from "tenure/fence/mysql";
import * as pgFence from "tenure/fence/pg";
import { startServer } from "tenure/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { MariaDbServer } from "../support/mariadb.mjs";
import { outputOf } from "../support/output.mjs";
import { packagesOf } from "../support/packages.mjs";
import { PostgresServer } from "../support/postgres.mjs";
import { Process, ROOT, temporaryDirectory } from "../support/process.mjs";
import { failureOf } from "../support/scene.mjs";

const EXAMPLES = join(ROOT, "clients/typescript/examples/orms");
const TSC = join(ROOT, "node_modules/.bin/tsc");
const fromExamples = createRequire(join(EXAMPLES, "package.json"));

/** How each ORM runs a callback in a transaction. */
const ORMS = {
  prisma: (db, work) => db.$transaction(work),
  drizzle: (db, work) => db.transaction(work),
  kysely: (db, work) => db.transaction().execute(work),
  knex: (db, work) => db.transaction(work),
  typeorm: (db, work) => db.transaction(work),
};

const succeed = (command, args, options) => outputOf(new Process(command, args, { cwd: EXAMPLES, ...options }));

async function install() {
  await packagesOf(EXAMPLES);
  await succeed(process.execPath, ["generate.mjs"]);
}

const servers = {};
beforeAll(async () => {
  const start = async () => {
    servers.pg = await PostgresServer.start();
    servers.mysql = await MariaDbServer.start();
    servers.tenure = await startServer();
  };
  await Promise.all([install(), start()]);
}, 600_000);
afterAll(() => Promise.all(Object.values(servers).map((server) => server.stop())));

describe.each([
  ["pg", pgFence, (url) => new pg.Pool({ connectionString: url })],
  ["mysql", mysqlFence, (url) => mysql.createPool(url)],
])("on %s", (engine, { fence, fenced, installFence }, createPool) => {
  let pool;
  let lastId = 1;
  async function newAccount() {
    await pool.query(`INSERT INTO account (id, balance) VALUES (${++lastId}, 0)`);
    return lastId;
  }
  async function balanceOf(id) {
    const result = await pool.query(`SELECT balance FROM account WHERE id = ${id}`);
    return (result.rows ?? result[0])[0].balance;
  }
  beforeAll(async () => {
    pool = createPool(servers[engine].url);
    await installFence(pool);
    await pool.query("CREATE TABLE account (id int PRIMARY KEY, balance int NOT NULL, fence_token bigint)");
    await pool.query("INSERT INTO account (id, balance) VALUES (1, 0)");
  });
  afterAll(() => pool?.end());

  describe.each(Object.entries(ORMS))("%s", (orm, transact) => {
    let app;
    beforeAll(async () => {
      app = await (await import(join(EXAMPLES, `${orm}.mjs`))).open(servers[engine].url, engine);
    });
    afterAll(() => app?.close());

    test("a current token commits, and a stale one is refused and writes nothing", async () => {
      const [id, name, top] = [await newAccount(), `'?$1\\ é🙂 ${orm}`, 2n ** 53n - 1n];
      await app.deposit({ name, token: top }, id, 5);
      const error = await failureOf(app.deposit({ name, token: top - 1n }, id, 100));
      expect(error).toBeInstanceOf(StaleTokenError);
      expect(error).toMatchObject({ resource: name, highest: top });
      expect(await failureOf(fenced(pool, { name, token: top - 1n }, () => {}))).toBeInstanceOf(StaleTokenError);
      expect(await balanceOf(id)).toBe(5);
    });

    test("holders that overlap lose no update", async () => {
      const [id, name] = [await newAccount(), randomUUID()];
      await using client = await connect({ address: servers.tenure.address, ttlMs: 30_000 });
      const locks = [];
      for (let count = 0; count < 8; count++) locks.push(await client.withLock(name, ({ token }) => ({ name, token })));
      await app.deposit(locks[0], id, 1);
      // Every lease has ended, so only the fence keeps these apart. The newest token always gets through.
      const attempts = [...locks, ...Array(4).fill(locks.at(-1))].map((lock) => app.deposit(lock, id, 1));
      const refusals = (await Promise.allSettled(attempts)).filter(({ status }) => status === "rejected");
      for (const { reason } of refusals) expect(reason).toBeInstanceOf(StaleTokenError);
      expect(refusals.length).toBeLessThan(locks.length);
      expect(await balanceOf(id)).toBe(1 + attempts.length - refusals.length);
    });

    test("the token is kept in the ORM's own transaction, and rolls back with it", async () => {
      const name = randomUUID();
      const work = (tx) => fence(tx, { name, token: 9 }).then(() => Promise.reject(new Error("mine")));
      expect((await failureOf(transact(app.db, work))).message).toBe("mine");
      await transact(app.db, (tx) => fence(tx, { name, token: 1 }));
    });

    test("the token can be kept on a row", async () => {
      const row = { table: "account", where: { id: await newAccount() } };
      const present = (token) => transact(app.db, (tx) => fence(tx, { name: "row", token }, { row }));
      await present(2n ** 53n - 1n);
      expect(await failureOf(present(2n ** 53n - 2n))).toBeInstanceOf(StaleTokenError);
    });

    test("the root object and an ended transaction are refused with the fix, and present nothing", async () => {
      const [name, outside] = [randomUUID(), [app.db]];
      await transact(app.db, async (tx) => void outside.push(tx));
      if (orm === "typeorm") outside.push(app.db.manager, app.db.createQueryRunner(), app.db.getRepository("account"));
      for (const given of outside) {
        for (const call of [
          () => fence(given, { name, token: 9 }),
          () => fenced(given, { name, token: 9 }, () => {}),
        ]) {
          const error = await failureOf(call());
          expect(error).toBeInstanceOf(InvalidArgumentError);
          expect(error.message).toMatch(/call it first in \w+\.\$?transaction\(/);
        }
      }
      await fenced(pool, { name, token: 1 }, () => {});
    });

    if (engine === "mysql")
      test("a second fence in one transaction is refused", async () => {
        const twice = async (tx) => {
          for (const name of ["sooner", "later"]) await fence(tx, { name, token: 1 });
        };
        expect((await failureOf(transact(app.db, twice))).message).toMatch(/fenced already/);
      });

    if (orm === "typeorm")
      test("a QueryRunner is a transaction too, and serves as any other library", async () => {
        const [tx, lock] = [app.db.createQueryRunner(), { name: "runner", token: 1 }];
        await tx.startTransaction();
        await fence(tx, { name: "runner", token: 2 });
        await tx.commitTransaction();
        await tx.startTransaction();
        const present = async () => {
          await fence({ runStatement: (sql, values) => tx.query(sql, values) }, lock);
        };
        expect(await failureOf(present())).toBeInstanceOf(StaleTokenError);
        await tx.rollbackTransaction();
        await tx.release();
      });
  });

  test("Drizzle's transaction inside `fenced` is refused, and commits nothing", async () => {
    const { drizzle } = fromExamples(engine === "pg" ? "drizzle-orm/node-postgres" : "drizzle-orm/mysql2");
    const id = await newAccount();
    const add = (db) => db.execute(`UPDATE account SET balance = balance + 1 WHERE id = ${id}`);
    const work = async (tx) => {
      await add(drizzle(tx));
      await drizzle(tx).transaction(add);
    };
    const error = await failureOf(fenced(pool, { name: "inside", token: 1 }, work));
    expect(error).toBeInstanceOf(InvalidArgumentError);
    expect(await balanceOf(id)).toBe(0);
    await fenced(pool, { name: "inside", token: 1 }, (tx) => add(drizzle(tx)));
    expect(await balanceOf(id)).toBe(1);
  });

  test("the example's program deposits under a lock, and exits by itself", async () => {
    const variables = { DATABASE_URL: servers[engine].url, TENURE_ADDRESS: servers.tenure.address };
    await succeed(process.execPath, ["deposit.mjs", "knex"], { env: { ...process.env, ...variables } });
    expect(await balanceOf(1)).toBe(1);
  });
});

test.for([
  ["cjs", "bundle.cjs", ""],
  // As for any CommonJS package in such a bundle.
  ["esm", "bundle.mjs", 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);'],
])("the guards work in a minified %s bundle, far from the package", async ([format, file, js]) => {
  const cwd = temporaryDirectory();
  const contents = `
    import * as mysql from "tenure/fence/mysql";
    import * as pg from "tenure/fence/pg";
    import * as redis from "tenure/fence/redis";
    export { mysql, pg, redis };`;
  const options = { bundle: true, minify: true, platform: "node", format, banner: { js }, outfile: join(cwd, file) };
  await fromExamples("esbuild").build({ stdin: { contents, resolveDir: EXAMPLES }, ...options });
  const program = `
    const guards = await import("./${file}");
    const pool = new (await import("${join(ROOT, "node_modules/pg/lib/index.js")}")).default.Pool({ connectionString: "${servers.pg.url}" });
    await guards.pg.installFence(pool);
    console.log(await guards.pg.fenced(pool, { name: "bundle", token: 1 }, () => typeof guards.mysql.fence));
    await pool.end();`;
  expect(await succeed(process.execPath, ["--input-type=module", "-e", program], { cwd })).toBe("function\n");
});

describe("the types", () => {
  const FLAGS = ["--ignoreConfig", "--noEmit", "--strict", "--module", "nodenext", "--types", "node"];

  test("take each ORM's transaction", () => succeed(TSC, [...FLAGS, "--skipLibCheck", "types.mts"]));

  test("need no driver and no ORM", async () => {
    const cwd = temporaryDirectory();
    for (const path of ["package.json", "dist/clients", "dist/proto"])
      await cp(join(ROOT, path), join(cwd, "node_modules/tenure", path), { recursive: true });
    for (const name of ["@types/node", "undici-types"])
      await cp(join(ROOT, "node_modules", name), join(cwd, "node_modules", name), { recursive: true });
    const program = `
      import * as mysql from "tenure/fence/mysql";
      import * as pg from "tenure/fence/pg";
      for (const { fence } of [mysql, pg]) await fence({ runStatement: async () => [] }, { name: "a", token: 1 });
      // @ts-expect-error
      await pg.fence({}, { name: "a", token: 1 });`;
    writeFileSync(join(cwd, "program.mts"), program);
    await succeed(TSC, [...FLAGS, "program.mts"], { cwd });
  });
});

test("every sample in the manual is code that runs here", () => {
  const squeeze = (text) => text.replace(/\s+/g, " ").trim();
  const files = readdirSync(EXAMPLES).filter((file) => file.endsWith(".mjs"));
  const sources = [...files.map((file) => join(EXAMPLES, file)), import.meta.filename];
  const code = squeeze(sources.map((file) => readFileSync(file, "utf8")).join(""));
  const samples = [...readFileSync(join(ROOT, "docs/orms.md"), "utf8").matchAll(/^```javascript\n(.*?)^```/gms)];
  expect(samples).toHaveLength(Object.keys(ORMS).length + 1);
  for (const [, sample] of samples) expect(code).toContain(squeeze(sample));
});
