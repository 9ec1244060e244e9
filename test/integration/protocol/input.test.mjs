import { describe, expect, test } from "vitest";
import { shareServers } from "./servers.mjs";

const servers = shareServers();
const INVALID = { code: "INVALID_ARGUMENT", reason: "INVALID_ARGUMENT" };
const VIOLATION = { code: "FAILED_PRECONDITION", reason: "PROTOCOL_VIOLATION" };
const TOO_MUCH = { code: "RESOURCE_EXHAUSTED", reason: "LIMIT_EXCEEDED" };
const UNDECODABLE = Buffer.from([0x0a, 0x7f]);
const request = (more) => ({ id: 1, name: "a", ...more });

describe("bad input ends its own stream with a reason, and no other", () => {
  test.for([
    ["an empty name", (c) => c.hold(""), INVALID, /512 bytes.*empty/],
    ["a name of 513 bytes", (c) => c.hold(`${"é".repeat(256)}x`), INVALID, /512 bytes.*513/],
    ["a short TTL", (c) => c.hold("a", { ttlMs: 499 }), INVALID, /TTL.*500 ms.*3000 ms/],
    ["a long TTL", (c) => c.hold("a", { ttlMs: 3_001 }), INVALID, /TTL.*3001 ms/],
    ["a negative TTL", (c) => c.lease({ ttlMs: -1_000 }), INVALID, /TTL/],
    ["an enormous TTL", (c) => c.lease({ ttlMs: 1e18 }), INVALID, /TTL/],
    ["a grace over the TTL", (c) => c.hold("a", { ttlMs: 1_000, graceMs: 1_001 }), INVALID, /grace/],
    ["a negative grace", (c) => c.lease({ graceMs: -1 }), INVALID, /grace/],
    ["a negative wait", (c) => c.hold("a", { waitMs: -1 }), INVALID, /wait/],
    ["an enormous wait", (c) => c.hold("a", { waitMs: 2 ** 31 }), INVALID, /wait/],
    ["a long label", (c) => c.hold("a", { owner: { label: "x".repeat(257) } }), INVALID, /256 bytes/],
    ["a short secret", (c) => c.lease({ secret: Buffer.alloc(15) }), INVALID, /secret/],
    ["stream 0", (c) => c.lease({ stream: 0 }), INVALID, /from 1/],
    ["a negative token", (c) => c.lease({ requests: [request({ token: -1 })] }), INVALID, /token/],
    ["a token over 2^53", (c) => c.lease({ requests: [request({ token: 2 ** 60 })] }), INVALID, /token/],
    ["undecodable bytes in Hold", (c) => c.hold().send(UNDECODABLE), INVALID, /decode/],
    ["undecodable bytes in Lease", (c) => c.lease({}).send(UNDECODABLE), INVALID, /decode/],
    ["a name that is not UTF-8", (c) => c.hold().send(Buffer.from([0x0a, 3, 0x0a, 1, 0xff])), INVALID, /utf-8/i],
    ["a keepalive before acquire", (c) => c.hold().send({ keepAlive: {} }), VIOLATION, /first message/],
    ["a release before acquire", (c) => c.hold().send({ release: {} }), VIOLATION, /first message/],
    ["a second acquire", (c) => c.hold("a").send({ acquire: { name: "b" } }), VIOLATION, /follow acquire/],
    ["an empty message", (c) => c.hold("a").send({}), VIOLATION, /follow acquire/],
    ["a frame before open", (c) => c.lease().send({ keepAlive: 1 }), VIOLATION, /first frame/],
    ["a second open", (c) => c.lease({}).send({ open: {} }), VIOLATION, /first frame/],
    ["an id in use", (c) => c.lease({ requests: [request(), request()] }), VIOLATION, /id 1/],
    ["a token outside open", (c) => c.lease({}).send({ acquires: [request({ token: 1 })] }), VIOLATION, /token/],
    ["a flood of acquires", (c) => c.lease({}).send({ acquires: Array(20_001).fill({}) }), TOO_MUCH, /frame/],
    ["a flood of releases", (c) => c.lease({}).send({ releases: Array(20_001).fill(1) }), TOO_MUCH, /frame/],
    ["a message over 2 MiB", (c) => c.hold("x".repeat(2 ** 21)), TOO_MUCH, /frame-bytes=2097152/],
  ])("%s", async ([, start, status, cause]) => {
    using client = servers.client();
    const bystander = client.hold("bystander");
    await bystander.granted();
    expect(await start(client).ended).toMatchObject({ ...status, details: expect.stringMatching(cause) });
    await bystander.renew();
    expect(await bystander.release()).toMatchObject({ code: "OK" });
  });

  test.for(["", "a{b}", "a b", "x".repeat(65)])("the namespace %j", async (namespace) => {
    using client = servers.client(namespace);
    expect(await client.hold("a").ended).toMatchObject(INVALID);
    await expect(client.listLocks()).rejects.toMatchObject(INVALID);
  });

  test("a bad page token, or undecodable bytes, in ListLocks", async () => {
    using client = servers.client();
    await expect(client.listPage({ pageToken: "x" })).rejects.toMatchObject(INVALID);
    await expect(client.listPage(UNDECODABLE)).rejects.toMatchObject(INVALID);
  });

  test("a bad name in a lease refuses only its request", async () => {
    using client = servers.client();
    const lease = client.lease({
      requests: [
        { id: 1, name: "" },
        { id: 2, name: "a" },
      ],
    });
    lease.send({ acquires: [{ id: 3, name: "x".repeat(513) }] });
    for (const id of [1, 3]) expect(await lease.refused(id)).toMatchObject({ reason: "ERROR_REASON_INVALID_ARGUMENT" });
    await lease.granted(2);
    await lease.renew();
  });
});

const NAMES = [
  ...["a", "A", "a:", "a;", "a:b", "ab", "a ", " ", "1:a", "a:0000000000000001:ff:1"],
  ...["{a}", "{", "}", "{}", "*", "a*", "?", "[a]", "\\", "%s", "%", "^a$", "."],
  ...["\0", "a\0", "a\0b", "\n", "a\r\n", "\uFEFF", "\uFEFFa", "\uFFFD", "\u2028", "\u00e9", "e\u0301", "🔒"],
  ...['"', "'", '"]]', "\\u0000", "x".repeat(511), "x".repeat(512), "🔒".repeat(128)],
  ...["0", "1", "01", "1.0", "-1", "1e3", "0x10", "9007199254740993", "nan", "null", "false", "__proto__"],
  ...["header", "meta", "token", "locks", "tenure:{default}:meta", "-", "+", "(a", "[a"],
];

describe("an awkward name is just a name", () => {
  test("each has its own holder and its own queue", async () => {
    using client = servers.client();
    const requests = NAMES.map((name, id) => ({ id, name }));
    const holder = client.lease({ requests });
    await holder.opened();
    expect(holder.renewEvery(300).messages[0].granted.map(({ id }) => NAMES[id])).toEqual(NAMES);
    const waiter = client.lease({ requests });
    await waiter.opened();
    expect(waiter.renewEvery(300).messages[0].queued).toMatchObject(requests.map(({ id }) => ({ id, position: 1 })));
    for (const { id } of requests) {
      await holder.release(id);
      await waiter.granted(id);
    }
    expect(waiter.messages.flatMap((frame) => frame.granted.map(({ id }) => NAMES[id]))).toEqual(NAMES);
    await waiter.close();
    expect(await client.listLocks()).toEqual([]);
  });

  test("ListLocks returns each as it is, and takes each as a plain prefix", async () => {
    using client = servers.client();
    const owner = { host: '"\\\0', pid: 2 ** 32 - 1, label: "\uFEFF🔒\n" };
    const lease = client.lease({ owner, requests: NAMES.map((name, id) => ({ id, name })) });
    await lease.opened();
    lease.renewEvery(300);
    for (const prefix of ["", ...NAMES]) {
      const locks = await client.listLocks(prefix);
      expect(locks.map(({ name }) => name).sort()).toEqual(NAMES.filter((name) => name.startsWith(prefix)).sort());
      expect(locks[0].holders[0].owner).toEqual(owner);
    }
  });
});

test("reflection lists the services and serves their files", async () => {
  using client = servers.client();
  const call = client.reflection().send({ listServices: "*" }).send({ fileContainingSymbol: "tenure.v1.LockService" });
  const { service } = await call.first((message) => message.listServicesResponse);
  const expected = ["grpc.health.v1.Health", "tenure.v1.AdminService", "tenure.v1.LockService"];
  expect(service.map(({ name }) => name)).toEqual(expect.arrayContaining(expected));
  const { fileDescriptorProto } = await call.first((message) => message.fileDescriptorResponse);
  expect(Buffer.concat(fileDescriptorProto).toString()).toContain("HoldRequest");
});
