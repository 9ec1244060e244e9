import { join } from "node:path";
import pg from "pg";
import { connect } from "tenure";
import { startServer } from "tenure/testing";
import { expect, onTestFinished, test } from "vitest";
import { PostgresServer } from "../support/postgres.mjs";
import { Process, ROOT } from "../support/process.mjs";

test("a batch whose worker is killed half way is delivered again, and each item is charged once", async () => {
  const [postgres, server] = await Promise.all([PostgresServer.start(), startServer()]);
  const [pool, client] = [new pg.Pool({ connectionString: postgres.url }), await connect({ address: server.address })];
  onTestFinished(() =>
    Promise.all([pool.end(), client.close()]).then(() => Promise.all([postgres.stop(), server.stop()])),
  );
  await pool.query(
    "CREATE TABLE accounts (id int PRIMARY KEY, cents bigint); CREATE TABLE charges (key text PRIMARY KEY)",
  );
  await pool.query("INSERT INTO accounts VALUES (1, 1000), (2, 1000), (3, 1000)");
  const env = { ...process.env, TENURE_ADDRESS: server.address, DATABASE_URL: postgres.url };
  const start = () =>
    new Process(process.execPath, [join(ROOT, "clients/typescript/examples/charge-once.mjs")], { env });

  // The first worker gets as far as the last account, whose row is locked.
  const blocker = await pool.connect();
  await blocker.query("BEGIN; SELECT FROM accounts WHERE id = 3 FOR UPDATE");
  await using first = start();
  await first.waitFor(/waiting for runs/);
  const job = await client.job("charge");
  const run = await job.trigger({ items: [1, 1, 2, 3].map((account) => ({ account, cents: 100 })) });
  await first.waitFor(/charged account 2/);
  await first.stop();
  await blocker.query("COMMIT").finally(() => blocker.release());

  await using second = start();
  expect(await job.wait(run.id)).toMatchObject({ state: "succeeded", done: 4 });
  await second.waitFor(/(account [12] was charged before\n){3}/);
  const { rows } = await pool.query("SELECT cents::int FROM accounts ORDER BY id");
  expect(rows.map(({ cents }) => cents)).toEqual([800, 900, 900]);
});
