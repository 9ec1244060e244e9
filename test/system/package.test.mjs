import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { freshClone } from "../support/checkout.mjs";
import { Process, ROOT, temporaryDirectory } from "../support/process.mjs";

const INSTALL_MS = 300_000;
const NPM_INSTALL = ["install", "--prefer-offline", "--no-audit", "--no-fund"];

const USE = `async function main() {
  const server = await startServer();
  const client = await connect({ address: server.address });
  console.log(await client.withLock("job", async (lock) => typeof lock.token));
  await client.close();
  await server.stop();
}
main();`;
const IMPORTS = 'import { connect } from "tenure"; import { startServer } from "tenure/testing";';
const REQUIRES = 'const { connect } = require("tenure"); const { startServer } = require("tenure/testing");';
const MISUSE = "// @ts-expect-error\nconnect({ ttlMs: '10s' });";

async function run(cwd, command, ...args) {
  const { code, stdout, stderr } = await new Process(command, args, { cwd }).exited;
  expect(code, `${command} ${args.join(" ")}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

/** Packs the build that the other tests use, without rewriting it under them. */
async function tarball() {
  const directory = temporaryDirectory();
  await run(ROOT, "npm", "pack", "--ignore-scripts", "--pack-destination", directory);
  return join(directory, readdirSync(directory)[0]);
}

async function expectToServe(command) {
  const args = ["serve", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--data-dir", "data"];
  await using server = new Process(command, args, { cwd: temporaryDirectory() });
  await server.waitFor(/^listening on /m);
  expect((await server.stop("SIGTERM")).code).toBe(0);
}

describe.each([
  ["a tarball", tarball],
  ["a git URL", () => `git+file://${freshClone()}`],
])("installed from %s", (_, source) => {
  const app = temporaryDirectory();
  const write = (file, ...lines) => writeFileSync(join(app, file), lines.join("\n"));

  beforeAll(async () => {
    write("package.json", "{}");
    await run(app, "npm", ...NPM_INSTALL, await source());
  }, INSTALL_MS);

  test("the command serves", () => expectToServe(join(app, "node_modules/.bin/tenure")));

  test.each([
    ["app.mjs", IMPORTS],
    ["app.cjs", REQUIRES],
  ])("%s takes a lock", async (file, header) => {
    write(file, header, USE);
    expect(await run(app, process.execPath, file)).toBe("bigint\n");
  });

  test("the types check from both kinds of module, and catch a mistake", async () => {
    const files = ["typed.mts", "typed.cts"];
    for (const file of files) write(file, IMPORTS, USE, MISUSE);
    const flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022", "--types", "node"];
    expect(await run(app, join(ROOT, "node_modules/.bin/tsc"), ...flags, ...files)).toBe("");
  });

  test("the client loads nothing of the server", async () => {
    const loaded = await run(app, process.execPath, "-p", 'require("tenure"); Object.keys(require.cache).join("\\n")');
    expect(loaded).toContain("tenure/dist/clients/typescript/client.js");
    expect(loaded).not.toMatch(/tenure\/(dist\/)?src\/|node_modules\/(ioredis|pino|commander|@grpc\/reflection)\//);
  });

  test("the guards load with no database driver installed", async () => {
    const script = '["pg", "mysql", "redis"].map((name) => typeof require("tenure/fence/" + name).fenced).join()';
    expect(await run(app, process.execPath, "-p", script)).toBe("function,function,function\n");
    expect(readdirSync(join(app, "node_modules")).filter((name) => /^(pg|mysql2)$/.test(name))).toEqual([]);
  });

  test("the checkout's installer is left out", () => {
    expect(readdirSync(join(app, "node_modules/tenure/src"))).toEqual(["http", "redis"]);
  });
});

test("installed globally from a tarball, the command serves", { timeout: INSTALL_MS }, async () => {
  const prefix = temporaryDirectory();
  await run(prefix, "npm", ...NPM_INSTALL, "--global", "--prefix", prefix, await tarball());
  await expectToServe(join(prefix, "bin/tenure"));
});

test("npm start serves from a fresh clone, and passes on flags and signals", { timeout: INSTALL_MS }, async () => {
  const args = ["start", "--", "--listen", "127.0.0.1:0", "--data-dir", temporaryDirectory()];
  const env = { ...process.env, NODE_ENV: "production", npm_config_prefer_offline: "true" };
  const npm = new Process("npm", args, { cwd: freshClone(), env });
  try {
    await npm.waitFor(/^listening on 127\.0\.0\.1:(?!7420\n)/m);
  } finally {
    await npm.stop("SIGTERM");
  }
  expect(await npm.exited).toMatchObject({ code: 0, stderr: expect.stringContaining("draining") });
});
