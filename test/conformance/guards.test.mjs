import { randomUUID } from "node:crypto";
import mysql from "mysql2/promise";
import pg from "pg";
import * as mysqlFence from "tenure/fence/mysql";
import * as pgFence from "tenure/fence/pg";
import { startServer } from "tenure/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { MariaDbServer } from "../support/mariadb.mjs";
import { PostgresServer } from "../support/postgres.mjs";
import { Driver } from "./driver.mjs";
import { chosenDrivers } from "./sdks.mjs";

const STORES = {
  postgres: {
    Server: PostgresServer,
    guard: pgFence,
    user: "tenure",
    name: "postgres",
    open: (url) => new pg.Pool({ connectionString: url }),
  },
  mysql: { Server: MariaDbServer, guard: mysqlFence, user: "root", name: "test", open: (url) => mysql.createPool(url) },
};

beforeAll(async () => {
  for (const store of Object.values(STORES)) {
    store.server = await store.Server.start();
    store.pool = store.open(store.server.url);
  }
});

afterAll(async () => {
  for (const { pool, server } of Object.values(STORES)) await pool?.end().then(() => server.stop());
});

describe.each(chosenDrivers())("%s", (_name, command) => {
  let driver;
  beforeAll(() => {
    driver = new Driver(command);
  });
  afterAll(() => driver.stop());

  test.for(Object.keys(STORES))("the guard for %s refuses stale tokens, rolls back, and prunes", async (kind) => {
    const { server, pool, guard, user, name } = STORES[kind];
    const database = { kind, port: server.port, user, name };
    await pool.query("DROP TABLE IF EXISTS account, tenure_fence, tenure_fence_floor");
    await pool.query("CREATE TABLE account (id int PRIMARY KEY, balance int NOT NULL, fence_token bigint)");
    await pool.query("INSERT INTO account VALUES (1, 0, NULL)");
    await Promise.all([0, 1].map(() => driver.send("installFence", { database }).result));
    const balance = () =>
      pool.query("SELECT balance FROM account").then((result) => (result.rows ?? result[0])[0].balance);
    const sql = "UPDATE account SET balance = balance + 1";
    const add = (name, token, { row, body = () => {} } = {}) =>
      driver.send("fenced", { database, name, token: `${token}`, sql, row }, { body }).kind;

    const [lock, base] = [`'; %s ? $1 \0🙂${randomUUID()}`, BigInt(Date.now() - 60_000) * 1_000n];
    for (const row of [undefined, { table: "account", id: 1 }]) {
      const before = await balance();
      expect([await add(lock, base, { row }), await add(lock, base, { row })]).toEqual(["ok", "ok"]);
      await guard.fenced(
        pool,
        { name: lock, token: base + 1n },
        { row: row && { table: "account", where: { id: 1 } } },
        () => {},
      );
      expect(await add(lock, base, { row })).toBe("stale");
      const body = () => Promise.reject(new Error("mine"));
      expect([await add(lock, base + 9n, { row, body }), await add(lock, base + 1n, { row })]).toEqual(["user", "ok"]);
      expect(await balance()).toBe(before + 3);
    }
    expect([
      await add(lock.toUpperCase(), 1),
      await add("a", 0),
      await add("", 1),
      await add("a", 1, { row: { table: "account", id: 2 } }),
    ]).toEqual(["ok", "invalid", "invalid", "invalid"]);

    const prune = async (unusedMs) => (await driver.send("pruneFence", { database, unusedMs }).result).count;
    expect([await prune(3_600_000), await prune(0)]).toEqual([0, 2]);
    expect([await add(lock, base), await add(lock, base + 2n)]).toEqual(["stale", "ok"]);
  });

  test("a guard refuses a grant that others may hold too", async () => {
    const { server, user, name } = STORES.postgres;
    const database = { kind: "postgres", port: server.port, user, name };
    await driver.send("installFence", { database }).result;
    await using service = await startServer();
    const client = await driver.connect({ address: service.address });
    const fence = async (options) => {
      const lock = (await client.acquire(randomUUID(), options)).id;
      return await driver.send("fenced", { database, lock, sql: "SELECT 1" }, { body: () => {} }).kind;
    };
    const kinds = [{ shared: true }, { limit: 3, weight: 2 }, { limit: 3, weight: 3 }, { limit: 1 }, {}];
    expect(await Promise.all(kinds.map(fence))).toEqual(["invalid", "invalid", "ok", "ok", "ok"]);
    await client.close();
  });
});
