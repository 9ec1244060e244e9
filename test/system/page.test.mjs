import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { fileWith, servePrivately } from "../support/private-server.mjs";
import { enqueue, eventually, sdk } from "../support/scene.mjs";

let browser;
beforeAll(async () => {
  const executablePath = execFileSync("/bin/sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
});
afterAll(() => browser?.close());

async function open(args = []) {
  const server = await servePrivately(["--http", "127.0.0.1:0", ...args]);
  const [, url] = await server.process.waitFor(/^status page at (\S+)/m);
  const page = await browser.newPage({ viewport: { width: 1_200, height: 600 } });
  const oddities = [];
  page.on("request", (request) => request.url().startsWith(url) || oddities.push(request.url()));
  page.on("pageerror", (error) => oddities.push(error.message));
  page.on("console", (message) => /Content Security/.test(message.text()) && oddities.push(message.text()));
  const clients = [];
  onTestFinished(async () => {
    await Promise.all([page.close(), ...clients.map((client) => client.close())]);
    await server.stop();
    expect(oddities).toEqual([]);
  });
  await page.goto(url);
  return {
    server,
    page,
    connect: async (options) => clients[clients.push(await sdk.connect({ address: server.address, ...options })) - 1],
    shows: (id, pattern) => eventually(async () => expect(await page.innerText(`#${id}`)).toMatch(pattern)),
  };
}

test("the page follows locks, queues, hand-offs, jobs and leases as they change", async () => {
  const { page, connect, shows, server } = await open();
  await shows("locks", /No lock is held/);
  const [web, billing, batch] = [
    await connect({ label: "web" }),
    await connect({ label: "billing" }),
    await connect({ label: "batch" }),
  ];

  const lock = await web.acquire("invoice/42");
  const [next] = [await enqueue(billing, "invoice/42"), await enqueue(batch, "invoice/42")];
  await shows("locks", new RegExp(`invoice/42.*web\\s+${lock.token}.*1\\. \\S+ billing.*2\\. \\S+ batch`, "s"));
  await lock.release();
  await shows("handoffs", new RegExp(`invoice/42\\s+released after .*billing\\s+${(await next.granted).token}`));

  const turn = (client) => client.withLock("stock/7", () => sleep(400));
  await Promise.all([web, billing, batch, web, billing].map(turn));
  const hung = await batch.acquire("nightly-import", { maxHoldMs: 600 });
  once(hung.signal, "abort").then(() => hung.release());
  await billing.acquire("nightly-import");
  for (const client of [web, batch]) await client.acquire("gpu", { limit: 4, weight: 2 });
  await enqueue(billing, "gpu", { limit: 4 });
  const consume = (item) => item < 640 || new Promise(() => {});
  const job = await batch.job("promote-orders", {
    schedule: "0 0 */2 * * ?",
    produce: () => Array(1_000).keys(),
    consume,
  });
  await job.trigger();
  await shows("jobs", /promote-orders.*640 of 1,000/);
  await shows("handoffs", /nightly-import\s+revoked/);
  await shows("leases", /billing\s+\w{24}\s+3\s+10\ss/);
  expect(await page.locator(".lane i").count()).toBe(6);
  // The README's picture is made with SCREENSHOT=docs/status-page.png.
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT, fullPage: true });

  await page.getByLabel("Prefix").fill("inv");
  await shows("locks", /^(?!.*gpu).*invoice/s);
  await server.stop();
  await shows("state", /does not answer/);
});

test("names and labels stay text", async () => {
  const { page, connect, shows } = await open();
  const markup = '<img src=x onerror="document.title=1"><b>';
  const client = await connect({ label: `${markup}\u202e` });
  const first = await client.acquire(markup);
  await enqueue(client, markup);
  await first.release();
  await client.job(markup, { maxAttempts: 1 });
  for (const id of ["locks", "handoffs", "jobs"]) await shows(id, markup);
  await shows("leases", `${markup}\\u202e`);
  expect([await page.locator("img, b").count(), await page.title()]).toEqual([0, "Tenure"]);
});

test("with API keys it shows nothing until it is given one, and only that key's namespace", async () => {
  const key = "hunter2-0123456789-lock";
  const { page, connect, shows } = await open(["--api-keys-file", fileWith(`${key} shop lock\n`)]);
  await (await connect({ namespace: "shop", apiKey: key })).acquire("private");
  await shows("state", /needs an API key/);
  await page.getByLabel("API key").fill(key);
  await shows("state", /lacks the read role in the namespace "default"/);
  expect(await page.isVisible("main")).toBe(false);
  await page.getByLabel("Namespace").fill("shop");
  await shows("locks", /private/);
  expect(page.url()).not.toContain("hunter2");
});
