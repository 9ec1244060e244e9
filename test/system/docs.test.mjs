import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import pg from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { makeAuthority } from "../support/certificates.mjs";
import { PostgresServer } from "../support/postgres.mjs";
import { servePrivately } from "../support/private-server.mjs";
import { CLI, freePort, Process, ROOT, temporaryDirectory } from "../support/process.mjs";
import { RedisServer } from "../support/redis.mjs";
import { SentinelSet } from "../support/topologies/index.mjs";

const PAGES = ["README.md", ...readdirSync(join(ROOT, "docs")).map((file) => `docs/${file}`)].filter((file) =>
  file.endsWith(".md"),
);
const textOf = (page) => readFileSync(join(ROOT, page), "utf8");
/** The tutorial's blocks depend on each other, so tutorial.test.mjs runs them. */
const samples = (...languages) =>
  PAGES.filter((page) => page !== "docs/tutorial.md").flatMap((page) =>
    [...textOf(page).matchAll(/^```(\w*)\n(.*?)^```/gms)]
      .filter(([, language]) => languages.includes(language))
      .map(([, , code]) => [page, code]),
  );

let servers;
beforeAll(async () => {
  const [tenure, redis, postgres, sentinels] = await Promise.all([
    servePrivately([]),
    RedisServer.start(),
    PostgresServer.start(),
    SentinelSet.start(),
  ]);
  servers = { tenure, redis, postgres, sentinels };
  const pool = new pg.Pool({ connectionString: postgres.url });
  await pool.query("CREATE TABLE account (id int, balance int); INSERT INTO account VALUES (1, 0)");
  await pool.end();
});
afterAll(() => Promise.all(Object.values(servers).map((server) => server.stop())));

/** A folder like a user's, with the packages installed and the command on PATH. */
function project() {
  const cwd = temporaryDirectory();
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(ROOT, join(cwd, "node_modules/tenure"));
  for (const name of ["pg", "ioredis", "@opentelemetry"])
    symlinkSync(join(ROOT, "node_modules", name), join(cwd, "node_modules", name));
  const { tenure, postgres, redis } = servers;
  const variables = {
    TENURE_ADDRESS: tenure.address,
    DATABASE_URL: postgres.url,
    REDIS_URL: redis.url,
    TENURE_LISTEN: "127.0.0.1:0",
  };
  return {
    cwd,
    env: { ...process.env, ...variables, HOME: cwd, XDG_STATE_HOME: cwd, PATH: `${cwd}:${process.env.PATH}` },
  };
}

test.for(samples("ts", "js"))("a program in %s runs, and exits by itself", async ([, code]) => {
  const options = project();
  writeFileSync(join(options.cwd, "sample.mjs"), code);
  expect(await new Process(process.execPath, ["sample.mjs"], options).exited).toMatchObject({ code: 0, stderr: "" });
});

/** Starts each `serve` in the background, waits until it listens, and stops it as the sample ends. */
const WRAPPER = `#!/bin/sh
[ "$1" = serve ] || exec "${process.execPath}" "${CLI}" "$@"
: >"serve.$$"
HOME=$(mktemp -d "$PWD/XXX") "${process.execPath}" "${CLI}" "$@" >"serve.$$" 2>&1 &
echo $! >>pids
until grep -q "^listening on" "serve.$$"; do kill -0 $! || { cat "serve.$$" >&2; exit 1; }; sleep 0.05; done
`;

const scripts = [
  ...samples("sh"),
  ...samples("crontab").map(([page, code]) => [page, code.replace(/^PATH=.*\n/, "").replace(/^(\S+ ){5}/, "")]),
];

test.for(scripts.filter(([, code]) => !/^npm /.test(code) && !/protoc|pip /.test(code)))(
  "commands in %s succeed",
  async ([, code]) => {
    const [options, authority, secure] = [project(), await makeAuthority("docs"), `127.0.0.1:${await freePort()}`];
    const { cert, key } = await authority.issue();
    const files = {
      tenure: WRAPPER,
      "backup.sh": "#!/bin/sh\n",
      "tls.crt": cert,
      "tls.key": key,
      "ca.crt": authority.cert,
      pids: "",
    };
    for (const [name, text] of Object.entries(files)) writeFileSync(join(options.cwd, name), text, { mode: 0o700 });
    const script = code
      .replace(/redis:\/\/[\d.]+:6379/g, servers.redis.url)
      .replace(/redis\+sentinel:\S+/g, servers.sentinels.url)
      .replace(/(?<=--listen |TENURE_ADDRESS=)\S+/g, secure)
      .replace(/(?<=--address )\S+/g, servers.tenure.address)
      .replace(/(?<=TENURE_API_KEY=)\.\.\./, "$(cut -d' ' -f1 keys)")
      .replace(/\/opt\/\w+\.sh/g, "./backup.sh")
      .replace(/ &( |$)/gm, "$1");
    expect(script, "a sample must reach only this test's servers").not.toMatch(/\.internal|10\.0\.0\.|0\.0\.0\.0/);
    const result = await new Process("sh", ["-ec", `trap 'xargs -r kill <pids' EXIT\n${script}`], {
      ...options,
      detached: true,
    }).exited;
    expect(result).toMatchObject({ code: 0, stderr: "" });
  },
);

test("every npm command that the docs give exists", () => {
  const known = Object.keys(JSON.parse(textOf("package.json")).scripts);
  const given = PAGES.flatMap((page) => [...textOf(page).matchAll(/npm run ([\w:]+)/g)].map(([, name]) => name));
  expect(given.length).toBeGreaterThan(5);
  expect(given.filter((name) => !known.includes(name))).toEqual([]);
});

test.for(PAGES)("the links in %s lead somewhere", (page) => {
  const anchors = (file) =>
    [...textOf(file).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = [...textOf(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchors(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
