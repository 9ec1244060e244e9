// The TypeScript client under a real bundler, and with the real OpenTelemetry SDK.
import { once } from "node:events";
import { join } from "node:path";
import { test as baseTest, beforeAll, describe, expect } from "vitest";
import { outputOf } from "../support/output.mjs";
import { packagesOf } from "../support/packages.mjs";
import { Process, ROOT, temporaryDirectory } from "../support/process.mjs";
import { eventually, failureOf, sceneTests } from "../support/scene.mjs";

let load;
beforeAll(async () => {
  load = await packagesOf(join(import.meta.dirname, "node"));
}, 300_000);

const test = sceneTests({ ttlMs: 10_000 });

const APP = `
import { connect, LockBusyError } from "tenure";
import * as mysql from "tenure/fence/mysql";
import * as pg from "tenure/fence/pg";
import * as redis from "tenure/fence/redis";
import * as s3 from "tenure/fence/s3";
async function main() {
  const client = await connect();
  await client.withLock("x", async () => {
    const busy = await client.acquire("x", { waitMs: 0 }).catch((error) => error);
    console.log(busy.name, busy instanceof LockBusyError, (await client.health()).canGrant);
  });
  console.log([mysql, pg, redis, s3].map(({ fenced }) => typeof fenced).join());
  await connect({ renewInThread: true }).catch(({ message }) => console.log(message));
}
main();`;

for (const [format, file] of [
  ["cjs", "app.cjs"],
  ["esm", "app.mjs"],
]) {
  test(`a minified ${format} bundle works away from the package, with no flags of its own`, async (scene) => {
    const cwd = temporaryDirectory();
    const stdin = { contents: APP, resolveDir: ROOT };
    // A user of the S3 guard has this package, and this checkout does not.
    const external = ["@aws-sdk/client-s3"];
    const options = { external, stdin, bundle: true, minify: true, platform: "node", format, outfile: join(cwd, file) };
    expect((await load("esbuild").build(options)).warnings).toEqual([]);
    const app = new Process(process.execPath, [file], { cwd, env: scene.environment });
    expect((await outputOf(app)).split("\n")).toEqual([
      "LockBusyError true true",
      "function,function,function,function",
      expect.stringContaining('leave "tenure" out of the bundle'),
      "",
    ]);
  });
}

describe("spans", () => {
  let tracing, exporter;
  beforeAll(() => {
    const { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } = load("@opentelemetry/sdk-trace-node");
    [tracing, exporter] = [load("@opentelemetry/api"), new InMemorySpanExporter()];
    new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
  });

  const inSpan = (name, task) =>
    tracing.trace.getTracer("app").startActiveSpan(name, async (span) => {
      await task();
      span.end();
      return span.spanContext().traceId;
    });

  /** Each span of the trace as "parent > name", with its outcome and its error. */
  function expectTrace(traceId, expected) {
    return eventually(() => {
      const spans = exporter.getFinishedSpans().filter((span) => span.spanContext().traceId === traceId);
      const lines = spans.map(({ name, parentSpanContext, attributes, status }) => {
        const parent = spans.find((span) => span.spanContext().spanId === parentSpanContext?.spanId);
        return [parent?.name, ">", name, attributes["tenure.outcome"], status.message].filter(Boolean).join(" ");
      });
      expect(lines.sort()).toEqual(expected.sort());
    });
  }

  test("a lock has one for its wait and one for its hold, which is the parent of its body", async (scene) => {
    const client = await scene.client({ tracing });
    const traceId = await inSpan("request", async () => {
      await client.withLock("x", () => inSpan("query", () => client.tryAcquire("x")));
      await failureOf(client.withLock("y", ({ signal }) => Promise.all([once(signal, "abort"), client.revoke("y")])));
    });
    await expectTrace(traceId, [
      "> request",
      "request > tenure.wait GRANTED",
      "request > tenure.hold",
      "tenure.hold > query",
      "query > tenure.wait LOCK_BUSY",
      "request > tenure.wait GRANTED",
      'request > tenure.hold lock "y" was lost: an operator revoked it',
    ]);
  });

  test("a trigger's trace goes on in another client's producer and consumers", async (scene) => {
    const consume = (item) => (item === 1 ? inSpan("query", () => {}) : Promise.reject(new Error("no")));
    const worker = await scene.client({ tracing, renewInThread: true });
    await worker.job("j", { produce: () => [1, 2], consume, maxAttempts: 1, onError() {} });
    const job = await (await scene.client({ tracing })).job("j");
    const traceId = await inSpan("request", async () => job.wait((await job.trigger()).id));
    await expectTrace(traceId, [
      "> request",
      "request > tenure.produce",
      "request > tenure.consume",
      "tenure.consume > query",
      "request > tenure.consume no",
    ]);
  });
});

baseTest("the real module fits the option's type", async () => {
  const flags = [
    "--ignoreConfig",
    "--noEmit",
    "--strict",
    "--module",
    "nodenext",
    "--target",
    "es2022",
    "--types",
    "node",
  ];
  const file = join(ROOT, "clients/typescript/examples/traced.mjs");
  const tsc = new Process(join(ROOT, "node_modules/.bin/tsc"), [...flags, "--checkJs", "--allowJs", file], {
    cwd: ROOT,
  });
  expect(await outputOf(tsc)).toBe("");
});
