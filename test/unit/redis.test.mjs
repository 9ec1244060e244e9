import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { aclCommand, NEEDED_COMMANDS } from "../../src/redis/checks.ts";
import { parseRedisUrl } from "../../src/redis/url.ts";
import { ROOT } from "../support/process.mjs";

test("the start-up check covers exactly the commands that the scripts and the coordinator call", () => {
  const directory = join(ROOT, "src/redis/lua");
  const files = readdirSync(directory, { recursive: true }).filter((file) => file.endsWith(".lua"));
  const source = files.map((file) => readFileSync(join(directory, file), "utf8")).join("\n");
  const called = [...source.matchAll(/(?:redis\.p?call|call_in_chunks)\(\s*'(\w+)'/g)].map(([, name]) => name);
  expect(new Set(NEEDED_COMMANDS.map(([name]) => name))).toEqual(new Set([...called, "EVALSHA", "SUBSCRIBE"]));
  // Any other call by a computed name would escape the search above.
  expect(source.match(/redis\.p?call\((?!\s*')\w*/g)).toEqual(["redis.call(command"]);
});

test("the manual gives the ACL command that doctor prints", () => {
  const manual = readFileSync(join(ROOT, "docs/redis.md"), "utf8");
  expect(manual).toContain(aclCommand(parseRedisUrl("redis://tenure:x@host")));
});

describe("a Redis URL", () => {
  const at = (host, port) => ({ host, port });

  test.for([
    ["redis://h", { topology: { kind: "single", address: at("h", 6379) }, login: { db: 0, tls: undefined } }],
    [
      "rediss://u:p%2F%40@[::1]:7/3",
      { topology: { address: at("::1", 7) }, login: { password: "p/@", db: 3, tls: {} } },
    ],
    ["redis://:a,b@c+d@h/", { login: { username: undefined, password: "a,b@c+d" } }],
    ["redis+cluster://u:p@a:1,b", { topology: { seeds: [at("a", 1), at("b", 6379)] }, login: { username: "u" } }],
    [
      "redis+sentinel://:p@a,b:2/main/4?sentinel_password=s+%26",
      {
        topology: { name: "main", seeds: [at("a", 26_379), at("b", 2)], login: { password: "s+&", db: 0 } },
        login: { password: "p", db: 4 },
      },
    ],
  ])("%s is understood", ([url, target]) => expect(parseRedisUrl(url)).toMatchObject(target));

  test.for([
    [":hunter2@h:6379", /starts with redis:/],
    ["redis://:hunter2@", /no host|malformed/],
    ["redis://:hunter2@h:99999", /check its port/],
    ["redis://u:1/hunter2@h", /percent-encode/],
    ["redis://u:1#hunter2@h", /percent-encode/],
    ["redis://:hunter2%@h", /%25/],
    ["redis://h?password=hunter2", /only a database number/],
    ["redis://:hunter2@a,b", /several hosts/],
    ["redis+sentinel://:hunter2@a", /primary's name/],
    ["redis+cluster://:hunter2@a/1", /only database 0/],
  ])("%s is refused without being repeated", ([url, cause]) => {
    expect(() => parseRedisUrl(url)).toThrow(cause);
    expect(() => parseRedisUrl(url)).not.toThrow(/hunter2/);
  });

  test("without TLS refuses certificates, which would protect nothing", () => {
    expect(() => parseRedisUrl("redis://h", { ca: "pem" })).toThrow(/need a rediss URL/);
  });
});
