import { describe, expect, test } from "vitest";
import { connect } from "../../dist/clients/typescript/index.js";
import { checkAcquireOptions } from "../../dist/clients/typescript/options.js";
import { findExposure } from "../../dist/src/access/exposure.js";
import { ApiKeys, fingerprint } from "../../dist/src/access/keys.js";
import { addGuarded } from "../../dist/src/grpc/guard.js";

const KEY = "hunter2+0123/456789==";

describe("the API keys file", () => {
  test.each([
    `${KEY} shop lock`,
    `# équipe\r\n\r\n  ${KEY}\tshop \t LOCK  # old admin\r\n`,
    `# first\r${KEY}\u00a0shop lock\r`,
    `${KEY} shop lock\n${KEY} shop read\n${KEY} * read\n`,
  ])("reads %j", (text) => {
    const allows = (namespace, role) => new ApiKeys(text).allows(fingerprint(KEY), namespace, role);
    expect(["read", "lock", "admin"].map((role) => allows("shop", role))).toEqual([true, true, false]);
    expect(allows("Shop", "lock")).toBe(false);
  });

  test.each([
    [`\n${KEY}`, /line 2: .*not 1/],
    [`${KEY},shop,lock`, /spaces between/],
    [`"${KEY}" shop lock`, /no quotes/],
    ["hunter2 shop lock", /16 to 512/],
    [`${KEY} ${KEY} lock`, /second field/],
    [`${KEY} shop-* lock`, /second field/],
    [`${KEY} shop ${KEY}`, /third field/],
    [Buffer.from(`${KEY} shop lock`, "utf16le").toString(), /UTF-16/],
  ])("refuses %j, and quotes none of it", (text, message) => {
    expect(() => new ApiKeys(text)).toThrow(message);
    expect(() => new ApiKeys(text)).not.toThrow("hunter2");
  });
});

test.each([
  ["127.0.0.1", {}, false],
  ["127.8.9.10", {}, false],
  ["[::1]", {}, false],
  ["[::ffff:127.0.0.1]", {}, false],
  ["localhost", { apiKeys: true }, false],
  ["0.0.0.0", {}, true],
  ["[::]", {}, true],
  ["0.0.0.0", { tls: true }, true],
  ["0.0.0.0", { apiKeys: true }, true],
  ["0.0.0.0", { tls: true, apiKeys: true }, false],
  ["0.0.0.0", { tls: true, clientCertificates: true }, false],
])("%s with %j is exposed: %s", async (host, protection, exposed) => {
  expect((await findExposure(host, protection)) !== undefined).toBe(exposed);
});

test("a service cannot be added with an RPC that states no role", () => {
  expect(() => addGuarded({}, {}, { old: {}, added: {} }, {}, { old: "read" })).toThrow("added states no role");
});

test("unknown options are refused by name", async () => {
  // The address is malformed, so that nothing is dialled even if a check is missing.
  await expect(connect({ address: "", ttl: 5 })).rejects.toThrow(/unknown option "ttl".*ttlMs/);
  await expect(connect({ address: "", tls: { ca: "x" } })).rejects.toThrow(/unknown option "ca".*caFile/);
  expect(() => checkAcquireOptions({ timeout: 5 })).toThrow(/unknown option "timeout".*waitMs/);
  expect(() => checkAcquireOptions(AbortSignal.abort())).toThrow("{ signal }");
});
