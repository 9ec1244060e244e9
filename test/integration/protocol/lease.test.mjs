import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { grantedAt, shareServers } from "./servers.mjs";

const servers = shareServers({ coordinators: 2 });
const held = async (client) => (await client.listLocks()).map(({ name }) => name).sort();

describe.concurrent("Lease", () => {
  test("carries many requests, which exclude each other, and close frees them all", async () => {
    using client = servers.client();
    const lease = client.lease({ requests: [{ id: 1, name: "a" }] });
    lease.send({
      acquires: [
        { id: 2, name: "a" },
        { id: 3, name: "a", noWait: true },
        { id: 4, name: "b" },
      ],
    });
    const first = await lease.granted(1);
    expect(await lease.queued(2)).toMatchObject({ position: 1 });
    expect(await lease.refused(3)).toMatchObject({ reason: "ERROR_REASON_LOCK_BUSY" });
    await lease.granted(4);
    await lease.release(1);
    expect((await lease.granted(2)).token).toBeGreaterThan(first.token);
    expect(await lease.close()).toMatchObject({ code: "OK" });
    expect(await held(client)).toEqual([]);
  });

  test("resumes on another coordinator within the grace, with its grant and its place in line", async () => {
    using one = servers.client();
    using two = servers.client(one.namespace, 1);
    const other = one.hold("b").renewEvery(300);
    await other.granted();
    const first = one.lease({
      graceMs: 1_500,
      requests: [
        { id: 1, name: "a" },
        { id: 2, name: "b" },
      ],
    });
    const { token } = await first.granted(1);
    await one.hold("b").renewEvery(300).queued();
    first.call.end();
    expect(await first.ended).toMatchObject({ reason: "STREAM_DROPPED" });

    const requests = [
      { id: 1, name: "a", token },
      { id: 2, name: "b" },
    ];
    const second = two.lease({ secret: first.secret, stream: 2, requests });
    expect((await second.opened()).leaseId).toBe((await first.opened()).leaseId);
    expect(second.messages[0]).toMatchObject({ granted: [{ id: 1, token }], queued: [{ id: 2, position: 1 }] });
    second.renewEvery(300);
    await sleep(1_700);
    await other.release();
    await second.granted(2);
    expect(await one.listLocks("a")).toMatchObject([{ holders: [{ token }] }]);
  });

  test("a resume reports no grant for a wait that it replaces", async () => {
    using client = servers.client();
    await client.hold("b").renewEvery(300).granted();
    const first = client.lease({ requests: [{ id: 9, name: "a" }] });
    await first.granted(9);
    await first.send({ acquires: [{ id: 5, name: "a" }] }).queued(5);
    const second = client.lease({ secret: first.secret, stream: 2, requests: [{ id: 5, name: "b" }] });
    await second.opened();
    expect(second.messages[0]).toMatchObject({ granted: [], queued: [{ id: 5, position: 1 }] });
    expect(await held(client)).toEqual(["b"]);
  });

  test("a request keeps its place though its id is one that the resume has just freed", async () => {
    using client = servers.client();
    const first = client.lease({ requests: [{ id: 1, name: "a" }] });
    await first.granted(1);
    const acquires = [1, 2].map((id) => ({ id, name: "b" }));
    const second = client.lease(null).send({ open: { secret: first.secret, stream: 2 }, acquires });
    await second.opened();
    expect(second.messages[0]).toMatchObject({ granted: [{ id: 1 }], queued: [{ id: 2, position: 1 }] });
  });

  test("a confirmed resume can be dropped", async () => {
    using client = servers.client();
    const first = client.lease({ requests: [{ id: 1, name: "a" }] });
    const { token } = await first.granted(1);
    const second = client.lease({
      secret: first.secret,
      stream: 2,
      graceMs: 0,
      requests: [{ id: 1, name: "a", token }],
    });
    await second.opened();
    const renewedAt = Date.now();
    await second.renew();
    second.call.cancel();
    expect(grantedAt(await client.hold("a").renewEvery(300).granted())).toBeLessThan(renewedAt + 3_000);
  });

  test.for([
    ["release", (stale) => stale.send({ releases: [1] })],
    ["close", (stale) => stale.send({ close: true })],
    ["keepalive", (stale) => stale.keepAlive()],
    ["drop", (stale) => stale.call.end()],
    ["open with a lower number", (stale, client) => client.lease({ secret: stale.secret, stream: 2 })],
    ["open with the same number", (stale, client) => client.lease({ secret: stale.secret, stream: 3 })],
  ])("ignores a superseded stream's %s", async ([kind, act]) => {
    using one = servers.client();
    using two = servers.client(one.namespace, 1);
    const stale = one.lease({ graceMs: 0, requests: [{ id: 1, name: "a" }] });
    const { token } = await stale.granted(1);
    const current = two.lease({ secret: stale.secret, stream: 3, graceMs: 0, requests: [{ id: 1, name: "a", token }] });
    await current.opened();
    const { ended = stale.ended } = act(stale, one);
    expect(await ended).toMatchObject({ reason: kind === "drop" ? "STREAM_DROPPED" : "STREAM_SUPERSEDED" });
    expect(await one.hold("a", { waitMs: 0 }).ended).toMatchObject({ reason: "LOCK_BUSY" });
    await current.renew();
    expect(await two.listLocks()).toMatchObject([{ holders: [{ token }] }]);
  });

  test("a replayed release is answered, and leaves the next grant alone", async () => {
    using client = servers.client();
    const first = client.lease({
      requests: [
        { id: 1, name: "a" },
        { id: 2, name: "a" },
      ],
    });
    await first.granted(1);
    await first.release(1);
    const { token } = await first.granted(2);
    await first.release(1);
    const second = client.lease({ secret: first.secret, stream: 2, requests: [{ id: 2, name: "a", token }] });
    await second.release(1);
    expect(await client.listLocks()).toMatchObject([{ holders: [{ token }] }]);
  });

  test("open makes the lease equal to what it lists", async () => {
    using client = servers.client();
    const names = ["kept", "unlisted", "unheard", "mistaken"];
    const first = client.lease({ requests: names.map((name, i) => ({ id: i + 1, name })) });
    const [kept, , unheard, mistaken] = await Promise.all([1, 2, 3, 4].map(first.granted));
    const requests = [
      { id: 1, name: "kept", token: kept.token },
      { id: 3, name: "unheard" },
      { id: 4, name: "mistaken", token: mistaken.token + 1 },
      { id: 5, name: "new" },
      { id: 6, name: "never granted", token: 7 },
    ];
    const second = client.lease({ secret: first.secret, stream: 2, requests });
    await second.opened();
    const reason = "ERROR_REASON_LOCK_LOST";
    expect(second.messages[0]).toMatchObject({
      granted: [kept, unheard, { id: 5 }],
      refused: [
        { id: 4, reason },
        { id: 6, reason },
      ],
    });
    expect(await held(client)).toEqual(["kept", "new", "unheard"]);
  });

  test("a resume after the lock has passed on is told of the loss", async () => {
    using client = servers.client();
    const first = client.lease({ ttlMs: 1_000, requests: [{ id: 1, name: "a" }] });
    const { token } = await first.granted(1);
    const next = await client.hold("a").renewEvery(300).granted();
    const second = client.lease({ secret: first.secret, stream: 2, requests: [{ id: 1, name: "a", token }] });
    expect(await second.refused(1)).toMatchObject({ reason: "ERROR_REASON_LOCK_LOST" });
    expect(await client.listLocks()).toMatchObject([{ holders: [{ token: next.token }] }]);
  });

  test("ListLocks answers in a new namespace that is never at rest", async () => {
    using client = servers.client();
    await client.health();
    const listed = client.listPage({});
    const lease = client
      .lease({})
      .send({ acquires: Array.from({ length: 1_000 }, (_, id) => ({ id, name: `${id}` })) });
    let lastId = 1_000;
    const churn = ({ granted }) => {
      const acquires = granted.map(() => ({ id: ++lastId, name: `${lastId}` }));
      if (granted.length > 0) lease.send({ releases: granted.map(({ id }) => id), acquires });
    };
    lease.call.on("data", churn);
    await lease.opened();
    lease.renewEvery(300);
    expect(await listed).toHaveProperty("locks");
    lease.call.off("data", churn);
    expect(await lease.close()).toMatchObject({ code: "OK" });
  });

  test("another secret cannot release or claim a grant", async () => {
    using client = servers.client();
    const { token } = await client.lease({ requests: [{ id: 1, name: "a" }] }).granted(1);
    const stranger = client.lease({ requests: [{ id: 1, name: "a", token }] });
    expect(await stranger.refused(1)).toMatchObject({ reason: "ERROR_REASON_LOCK_LOST" });
    await stranger.release(1);
    await stranger.close();
    expect(await client.listLocks()).toMatchObject([{ holders: [{ token }] }]);
  });
});
