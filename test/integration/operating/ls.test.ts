import { hostname } from "node:os";
import { type Client, connect, type Lock } from "tenure";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Coordinator } from "../../support/coordinator.mjs";
import { freePort, tenure } from "../../support/process.mjs";
import { queueBehind } from "../../support/run.mjs";
import { emptyDatabase } from "../../support/shared-redis.mjs";

const ODD_NAME = "odd\n\x1b[2J\x7f\x9b\u202e*";
let coordinator: Coordinator;
let client: Client;
let report: Lock;
const ls = (args, env = {}) => tenure(["ls", ...args], { env: { TENURE_ADDRESS: coordinator.address, ...env } }).exited;
const names = async (args, env?) => JSON.parse((await ls(["--json", ...args], env)).stdout).map(({ name }) => name);

beforeAll(async () => {
  coordinator = await Coordinator.start({ redis: await emptyDatabase() });
  client = await connect({ address: coordinator.address, label: "bell\x07" });
  [report] = await Promise.all(["job/report", "job/backup", ODD_NAME].map((name) => client.acquire(name)));
  (await queueBehind(client, "job/report", [])).granted.catch(() => {});
});

afterAll(async () => {
  await client.close();
  await coordinator.stop();
});

describe.concurrent("ls", () => {
  test("prints a sorted table in which names and labels stay text", async () => {
    const lines = (await ls([])).stdout.trimEnd().split("\n");
    const rows = lines.map((line) => line.split(/ +/));
    expect(rows.map(([name]) => name)).toEqual([
      "NAME",
      "job/backup",
      "job/report",
      "odd\\u000a\\u001b[2J\\u007f\\u009b\\u202e*",
    ]);
    const time = expect.stringMatching(/^\d+m?s$/);
    expect(rows[2]).toEqual([
      "job/report",
      `${report.token}`,
      `${hostname()}:${process.pid}`,
      time,
      time,
      "1",
      "bell\\u0007",
    ]);
  });

  test("prints JSON with tokens as strings and names exactly", async () => {
    const { stdout } = await ls(["--json"]);
    expect(stdout).toMatch(/^[ -~]+\n$/);
    expect(JSON.parse(stdout)).toMatchObject([
      { name: "job/backup", waiters: 0 },
      { name: "job/report", waiters: 1, holders: [{ token: `${report.token}`, host: hostname(), pid: process.pid }] },
      { name: ODD_NAME },
    ]);
  });

  test("takes a prefix as text, not as a pattern", async () => {
    expect(await names(["job/"])).toEqual(["job/backup", "job/report"]);
    expect(await names(["job*"])).toEqual([]);
  });

  test("prefers a flag to a variable, and ignores an empty variable", async () => {
    expect(await names([], { TENURE_NAMESPACE: "other" })).toEqual([]);
    expect(await names(["--namespace", "default"], { TENURE_NAMESPACE: "other" })).toHaveLength(3);
    expect(await names([], { TENURE_NAMESPACE: "" })).toHaveLength(3);
  });

  test("exits 69 when no coordinator answers", async () => {
    const address = `127.0.0.1:${await freePort()}`;
    expect(await ls(["--address", address])).toMatchObject({
      code: 69,
      stdout: "",
      stderr: expect.stringContaining(address),
    });
  });

  test("exits 64 for a Redis URL as the address, without repeating its password", async () => {
    const { code, stderr } = await ls(["--address", "redis://:hunter2@127.0.0.1:6379"]);
    expect(code).toBe(64);
    expect(stderr).toContain("an address is host:port");
    expect(stderr).not.toContain("hunter2");
  });
});
