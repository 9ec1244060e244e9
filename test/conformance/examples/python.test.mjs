// Runs the Python SDK's examples, the samples of its README, and those of its tests that need a database.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { afterAll, beforeAll, describe, expect } from "vitest";
import { MariaDbServer } from "../../support/mariadb.mjs";
import { outputOf } from "../../support/output.mjs";
import { PostgresServer } from "../../support/postgres.mjs";
import { Process, ROOT, temporaryDirectory } from "../../support/process.mjs";
import { sceneTests } from "../../support/scene.mjs";
import { chosenSdks } from "../sdks.mjs";

const cwd = join(ROOT, "clients/python");

describe.runIf(chosenSdks().includes("python"))("python", () => {
  const test = sceneTests({ atOnce: 2, ttlMs: 10_000 });
  let postgres;
  let pool;
  beforeAll(async () => {
    postgres = await PostgresServer.start();
    pool = new pg.Pool({ connectionString: postgres.url });
  });
  afterAll(() => pool?.end().then(() => postgres.stop()));

  function python(scene, args, variables) {
    const env = { ...scene.environment, PYTHONPATH: join(cwd, "src"), DATABASE_URL: postgres.url, ...variables };
    return scene.own(new Process(join(cwd, ".venv/bin/python"), args, { cwd, env }));
  }

  async function quietOutputOf(process) {
    const output = await outputOf(process);
    expect(process.stderr, output).toBe("");
    return output;
  }

  const twice = async (start) => (await Promise.all([start(), start()].map(quietOutputOf))).join("");

  test("the README's samples run", async (scene) => {
    await pool.query("CREATE TABLE account AS SELECT 1 AS id, 0 AS balance");
    const outputs = [];
    for (const [, code] of readFileSync(join(cwd, "README.md"), "utf8").matchAll(/^```python\n(.*?)^```/gms))
      outputs.push((await quietOutputOf(python(scene, ["-c", code]))).replace(/\d+/, "N"));
    const saving = "saving with token N\n";
    const stopped = "stopping, and the lock has not passed on\nstopped\n";
    expect(outputs).toEqual([saving, saving, "gave up\n", stopped, "hello north\nhello south\nsucceeded\n", ""]);
    expect((await pool.query("SELECT balance FROM account")).rows).toEqual([{ balance: 1 }]);
  });

  test("two counters reach the exact total", async (scene) => {
    const file = join(temporaryDirectory(), "count");
    await twice(() => python(scene, ["examples/counter.py", file, "100"]));
    expect(readFileSync(file, "utf8")).toBe("200");
  });

  test("comment numbers go on from the database's highest, with one seeding", async (scene) => {
    await pool.query("CREATE TABLE comments (post int, number bigint, body text, PRIMARY KEY (post, number))");
    await pool.query("INSERT INTO comments VALUES (7, 41, '')");
    const output = await twice(() => python(scene, ["examples/comment_numbers.py", "7", "20"]));
    expect(output.match(/seeding/g)).toHaveLength(1);
    const { rows } = await pool.query("SELECT count(*), max(number) FROM comments");
    expect(rows).toEqual([{ count: "41", max: "81" }]);
  });

  test("two nodes promote each order once", async (scene) => {
    const nodes = [0, 1].map(() => python(scene, ["examples/promote_orders.py"]));
    await Promise.all(nodes.map((node) => node.waitFor(/waiting for runs/)));
    const job = await (await scene.client()).job("promote-orders");
    await job.wait((await job.trigger({ key: "now" })).id);
    for (const node of nodes) node.signal("SIGTERM");
    const output = (await Promise.all(nodes.map(quietOutputOf))).join("");
    const promoted = output.match(/promoted order \d+/g);
    expect([output.match(/listing/g).length, promoted.length, new Set(promoted).size]).toEqual([1, 100, 100]);
  });

  test("the guard keeps its rules on every driver", async (scene) => {
    const mysql = scene.own(await MariaDbServer.start());
    const args = ["-m", "pytest", "--quiet", "--noconftest", "tests/guard_rules.py"];
    expect(await quietOutputOf(python(scene, args, { MYSQL_PORT: `${mysql.port}` }))).toMatch(/\d+ passed/);
  });
});
