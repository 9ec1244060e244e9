import { join } from "node:path";
import pg from "pg";
import { startServer } from "tenure/testing";
import { expect, onTestFinished, test } from "vitest";
import { PostgresServer } from "../support/postgres.mjs";
import { Process, ROOT } from "../support/process.mjs";

test("100 callers in four processes number a post's comments 42 to 141, with one seed query", async () => {
  const [postgres, server] = await Promise.all([PostgresServer.start(), startServer()]);
  const pool = new pg.Pool({ connectionString: postgres.url });
  onTestFinished(() => pool.end().then(() => Promise.all([postgres.stop(), server.stop()])));
  await pool.query("CREATE TABLE comments (post int, number bigint, body text, PRIMARY KEY (post, number))");
  await pool.query("INSERT INTO comments VALUES (7, 40, 'old'), (7, 41, 'old'), (8, 900, 'old')");

  const example = join(ROOT, "clients/typescript/examples/comment-numbers.mjs");
  const env = { ...process.env, TENURE_ADDRESS: server.address, DATABASE_URL: postgres.url };
  const results = await Promise.all(
    [1, 2, 3, 4].map(() => new Process(process.execPath, [example, "7", "25"], { env }).exited),
  );

  expect(results).toMatchObject(Array(4).fill({ code: 0, stderr: "" }));
  expect(results.flatMap(({ stdout }) => stdout.match(/seeding/g) ?? [])).toHaveLength(1);
  const { rows } = await pool.query("SELECT number::int FROM comments WHERE body <> 'old' ORDER BY number");
  expect(rows.map(({ number }) => number)).toEqual(Array.from({ length: 100 }, (_, index) => 42 + index));
});
