// Installs the Java client as a user would, and runs its examples and its README from a project outside the checkout.
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import pg from "pg";
import { connect } from "tenure";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { MAVEN_ENV, QUICK } from "../../support/jvm.mjs";
import { MariaDbServer } from "../../support/mariadb.mjs";
import { outputOf } from "../../support/output.mjs";
import { PostgresServer } from "../../support/postgres.mjs";
import { servePrivately } from "../../support/private-server.mjs";
import { Process, ROOT, temporaryDirectory } from "../../support/process.mjs";
import { chosenSdks } from "../sdks.mjs";

const SDK = join(ROOT, "clients/java");
const range = (first, length) => Array.from({ length }, (_, index) => first + index);
const numbersIn = (outputs, pattern) => [...outputs.join("").matchAll(pattern)].map(([, digits]) => Number(digits));
const sorted = (numbers) => numbers.sort((a, b) => a - b);

/** Copies folders of the checkout as a fresh clone has them, and returns the copy of the first. */
function copyOf(...folders) {
  const root = temporaryDirectory();
  const filter = (path) => basename(path) !== "target";
  for (const folder of folders) cpSync(join(ROOT, folder), join(root, folder), { recursive: true, filter });
  return join(root, folders[0]);
}

function maven(cwd, goal) {
  // Other files' leases must not wait for a build.
  return outputOf(new Process("nice", ["mvn", "--batch-mode", "--quiet", goal], { cwd, env: MAVEN_ENV }));
}

/**
 * The first sample makes its own client, and the others are given one. Those that begin with an import need an optional
 * library, and the SDK's own tests run their like.
 */
function readmeProgram() {
  const samples = readFileSync(join(SDK, "README.md"), "utf8").matchAll(/```java\n(?!import )(.*?)```/gs);
  const [first, ...rest] = [...samples].map(([, code]) => `{\n${code}}\n`);
  return `package examples;
    import java.time.Duration;
    import java.util.List;
    import java.util.concurrent.TimeUnit;
    import tenure.*;
    final class Readme {
      public static void main(String[] args) throws Exception {
        ${first}
        var dataSource = new org.postgresql.ds.PGSimpleDataSource();
        dataSource.setUrl(args[0]);
        var client = TenureClient.connect();
        ${rest.join("")}
      }
    }`;
}

describe.skipIf(!chosenSdks().includes("java"))("java", () => {
  let project, coordinator, postgres, pool, jdbcUrl;

  function start(name, ...args) {
    const env = { ...process.env, TENURE_ADDRESS: coordinator.address };
    const classes = ["-cp", "target/classes:target/dependency/*"];
    return new Process("java", [...QUICK, ...classes, `examples.${name}`, ...args], { cwd: project, env });
  }

  beforeAll(async () => {
    await maven(copyOf("clients/java", "clients/fence", "proto"), "install");
    project = copyOf("clients/java/examples");
    writeFileSync(join(project, "src/main/java/examples/Readme.java"), readmeProgram());
    await maven(project, "compile");
    [coordinator, postgres] = [await servePrivately([]), await PostgresServer.start()];
    pool = new pg.Pool({ connectionString: postgres.url });
    jdbcUrl = `jdbc:postgresql://127.0.0.1:${postgres.port}/postgres?user=tenure`;
  }, 600_000);

  afterAll(async () => {
    await pool?.end();
    await Promise.all([coordinator?.stop("SIGTERM"), postgres?.stop()]);
  });

  test("the installed client brings none of its tests' libraries", () => {
    const jars = readdirSync(join(project, "target/dependency")).join();
    expect(jars).toContain("tenure-client");
    expect(jars).not.toMatch(/junit|mariadb|opentelemetry/);
  });

  test("every sample in the README runs", async () => {
    await pool.query("CREATE TABLE account AS SELECT 1 AS id, 0 AS balance");
    expect(await outputOf(start("Readme", jdbcUrl))).toMatch(
      /^(saving with token \d+\n){2}10.0.0.5:8080 leads: true\nmailing to@example.com as [\da-f]{32}\nsending the digest\n$/,
    );
    expect((await pool.query("SELECT balance FROM account")).rows).toEqual([{ balance: 1 }]);
  });

  test("two processes lose no addition to a shared counter", async () => {
    const file = join(temporaryDirectory(), "counter");
    const outputs = await Promise.all([0, 1].map(() => outputOf(start("SharedCounter", file, "200"))));
    expect(sorted(numbersIn(outputs, /counted (\d+)/g))).toEqual(range(1, 400));
    expect(readFileSync(file, "utf8")).toBe("400");
  });

  test("two Spring Boot requests take turns", async () => {
    await using server = start("TakingTurns", "--server.address=127.0.0.1", "--server.port=0");
    const [, port] = await server.waitFor(/Tomcat started on port (\d+)/);
    const pay = async () => (await fetch(`http://127.0.0.1:${port}/invoices/42/pay`, { method: "POST" })).json();
    const [first, second] = (await Promise.all([pay(), pay()])).sort((a, b) => a.token - b.token);
    expect(second.token).toBeGreaterThan(first.token);
    expect(second.startedAt).toBeGreaterThanOrEqual(first.endedAt);
  });

  test("comment numbers go on from the database's, with one seeding", async () => {
    await pool.query("CREATE TABLE comments (post int, number bigint, body text, PRIMARY KEY (post, number))");
    await pool.query("INSERT INTO comments VALUES (8, 41, 'old')");
    const outputs = await Promise.all([0, 1].map(() => outputOf(start("CommentNumbers", jdbcUrl, "8", "50"))));
    expect(sorted(numbersIn(outputs, /comment (\d+)/g))).toEqual(range(42, 100));
    expect(outputs.join("").match(/seeding/g)).toHaveLength(1);
  });

  test("one node lists a cron job's orders, and all nodes share them", async () => {
    await using one = start("PromoteOrders");
    await using other = start("PromoteOrders");
    await Promise.all([one, other].map((node) => node.waitFor(/waiting for runs/)));
    await using client = await connect({ address: coordinator.address });
    const job = await client.job("promote-orders");
    const { id } = await job.trigger();
    expect(await job.wait(id)).toMatchObject({ state: "succeeded", done: 100 });
    const outputs = await Promise.all([one, other].map(async (node) => (await node.stop("SIGTERM")).stdout));
    expect(outputs.join("").split(`listing orders for ${id}`)).toHaveLength(2);
    // The schedule may have added a run of its own.
    expect(sorted([...new Set(numbersIn(outputs, /promoted order (\d+)/g))])).toEqual(range(1, 100));
    for (const output of outputs) expect(output).toContain("promoted order");
  });

  test("a queue is served in arrival order", async () => {
    const outputs = [await outputOf(start("FairQueue"))];
    expect([numbersIn(outputs, /position (\d)/g), numbersIn(outputs, /(\d) is served/g)]).toEqual([
      range(1, 5),
      range(1, 5),
    ]);
  });

  test("JDBC has no way around the guard, on PostgreSQL or MariaDB", async () => {
    await using mariadb = await MariaDbServer.start();
    const classes = `target/classes:target/test-classes:${readFileSync(join(SDK, "target/classpath"), "utf8")}`;
    for (const url of [jdbcUrl, `jdbc:mariadb://127.0.0.1:${mariadb.port}/test?user=root`]) {
      const checks = new Process("java", [...QUICK, "-cp", classes, "tenure.GuardChecks", url], { cwd: SDK });
      expect(await outputOf(checks)).toContain("entries: 1\n");
    }
  });
});
