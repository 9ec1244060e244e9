import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { aclCommand, NEEDED_COMMANDS } from "../../src/redis/checks.ts";
import { parseRedisUrl } from "../../src/redis/url.ts";
import { ROOT } from "../support/process.mjs";

test("the start-up check covers exactly the commands that the scripts and the coordinator call", () => {
  const directory = join(ROOT, "src/redis/lua");
  const files = readdirSync(directory, { recursive: true }).filter((file) => file.endsWith(".lua"));
  const source = files.map((file) => readFileSync(join(directory, file), "utf8")).join("\n");
  const called = [...source.matchAll(/(?:redis\.p?call|call_in_chunks|execute|note)\(\s*'(\w+)'/g)].map(
    ([, name]) => name,
  );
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
    ["unix:///run/redis@a/r.sock", { topology: { address: { path: "/run/redis@a/r.sock" } } }],
    ["redis://u:@h", { login: { username: "u", password: undefined } }],
    [
      "unix://u:p@/run/r.sock?db=2",
      { topology: { address: { path: "/run/r.sock" } }, login: { password: "p", db: 2 } },
    ],
    ["rediss://h?ssl_cert_reqs=required", { login: { tls: { rejectUnauthorized: true } } }],
    ["rediss://h?ssl_cert_reqs=none", { login: { tls: { rejectUnauthorized: false } } }],
    [
      "redis+sentinel://a/main@eu?family=6",
      { topology: { name: "main@eu", login: { family: 6 } }, login: { family: 6 } },
    ],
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
    ["redis://u:1@a/hunter2@h", /percent-encode/],
    ["redis://u:1@a#hunter2@h", /percent-encode/],
    ["redis+sentinel://u:1/hunter2@h/main", /percent-encode/],
    ["redis://a?hunter2=b@h", /parameter number 1 is unknown.*percent-encode/],
    ["redis://h?password=a&hunter2=b", /parameter number 2 is unknown.*percent-encode/],
    ["redis://h?hunter2", /parameter number 1 is not NAME=VALUE/],
    ["h:6380,password=a,hunter2", /parameter number 2 is not NAME=VALUE/],
    ["redis://:hunter2@h # ask me@work", /only a database number/],
    ["redis://:hunter2@a:1,redis://:hunter2@b:2", /give one Redis URL/],
    ["redis-cli --tls -u redis://default:hunter2@h:6379", /only the URL.*rediss/],
    ["sentinel://:hunter2@h:26379", /redis\+sentinel:/],
    ["rediss://:hunter2@h?ssl_ciphers=x", /parameter ssl_ciphers is unknown/],
    ["redis://h?keyPrefix=hunter2", /keyPrefix cannot be honoured.*namespaces/],
    ["rediss://h?ssl_password=hunter2", /ssl_password cannot be honoured/],
    ["redis://h?family=hunter2", /family takes one of: 0, 4, 6/],
    ["redis://h?ssl=constructor", /ssl takes one of/],
    ["rediss://h?ssl_cert_reqs=", /ssl_cert_reqs takes one of/],
    ["redis://h?db=hunter2", /db takes a database number/],
    ["redis://h/1?db=2", /db contradicts/],
    ["rediss://h?ssl=false", /ssl contradicts/],
    ["redis://:a@h?password=hunter2", /password contradicts/],
    ["rediss://h?ssl_cert_reqs=required&skip_verify=true", /skip_verify contradicts/],
    ["rediss://h?ssl_cert_reqs=none&ssl_check_hostname=true", /ssl_check_hostname cannot be honoured/],
    ["redis://:hunter2@h?ssl_cert_reqs=required", /ssl_cert_reqs.*needs a rediss URL/],
    ["redis://h?sentinel_password=hunter2", /need a redis\+sentinel/],
    ["unix://:hunter2@/run/r.sock?ssl=true", /no TLS on a unix socket/],
    ["redis+cluster://:hunter2@a?db=1", /only database 0/],
    ["redis://:hunter2%@h", /%25/],
    ["redis://:hunter2@a,b", /several hosts/],
    ["redis+sentinel://:hunter2@a", /primary's name/],
    ["redis+cluster://:hunter2@a/1", /only database 0/],
  ])("%s is refused without being repeated", ([url, cause]) => {
    expect(() => parseRedisUrl(url)).toThrow(cause);
    expect(() => parseRedisUrl(url)).not.toThrow(/hunter2/);
  });

  test.for([
    ["redis://p@h", "redis://:p@h"],
    ["redis://a%3Ab@h", "redis://:a:b@h"],
    ["redis://u:1/a+b=@h/2", "redis://u:1%2Fa+b=@h/2"],
    ["redis://a#b?c@h?db=2", "redis://:a%23b%3Fc@h/2"],
    ["valkey://u:p@h", "redis://u:p@h"],
    ["VALKEYS+Cluster://a, b", "rediss+cluster://a,b"],
    [' "redis://:p@h/1"\r', "redis://:p@h/1"],
    ["\ufeff'redis://h?password=p'\n", "redis://:p@h"],
    ["redis://h/0?username=u&password=a@b+%26&db=0", "redis://u:a%40b+&@h"],
    ["redis://h?ssl=True", "rediss://h"],
    ["redis://h?ssl=false&ssl_cert_reqs=none", "redis://h"],
    ["rediss://h?ssl_cert_reqs=required&ssl_check_hostname=true", "rediss://h?rejectUnauthorized=true"],
    ["rediss://h?ssl_cert_reqs=CERT_REQUIRED", "rediss://h?ssl_cert_reqs=required"],
    ["rediss://h?ssl_cert_reqs=CERT_OPTIONAL", "rediss://h?ssl_cert_reqs=required"],
    ["rediss://h?skip_verify=true", "rediss://h?ssl_cert_reqs=CERT_NONE"],
    ["redis://h?socket_timeout=5&maxRetriesPerRequest=null&protocol=3&client_name=me@work&", "redis://h"],
    ["h:7", "redis://h:7"],
    ["h.example:6380,password=a/b+%=,ssl=True,abortConnect=False", "rediss://:a%2Fb+%25=@h.example:6380"],
    ["h,ssl=true", "rediss://h:6380"],
    ["redis+socket:///run/r.sock?virtual_host=2", "unix:///run/r.sock?db=2"],
    ["/run/r.sock?password=a/b@", "unix://:a/b@@/run/r.sock"],
  ])("%j means %s", ([url, plain]) => expect(parseRedisUrl(url)).toEqual(parseRedisUrl(plain)));

  test("gives back any password that is percent-encoded, in each place that takes one", () => {
    const property = fc.property(fc.string({ unit: "grapheme", minLength: 1 }), (password) => {
      for (const form of ["redis://*@h", "valkeys://u:*@h/1", "redis://h?password=*&db=1", "unix://:*@/r.sock"]) {
        expect(parseRedisUrl(form.replace("*", encodeURIComponent(password))).login.password).toBe(password);
      }
    });
    fc.assert(property, { seed: 1 });
  });
});
