// Builds the release, and installs each of its files outside the checkout.
import { readdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { MAVEN_ENV, QUICK } from "../support/jvm.mjs";
import { outputOf } from "../support/output.mjs";
import { servePrivately } from "../support/private-server.mjs";
import { Process, ROOT, temporaryDirectory } from "../support/process.mjs";

vi.setConfig({ testTimeout: 300_000, hookTimeout: 600_000 });

const release = temporaryDirectory();
const fileOf = (extension) =>
  join(
    release,
    readdirSync(release).find((name) => name.endsWith(extension)),
  );

let server, env, listed;
beforeAll(async () => {
  server = await servePrivately([]);
  env = { ...MAVEN_ENV, TENURE_ADDRESS: server.address };
  listed = await outputOf(new Process("npm", ["run", "--silent", "release", "--", release], { cwd: ROOT, env }));
});
afterAll(() => server?.stop());

/** A new folder with these files, and a way to run commands in it. */
function project(files) {
  const cwd = temporaryDirectory();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  return Object.assign((command, ...args) => outputOf(new Process(command, args, { cwd, env })), { cwd });
}

test("one command builds them all, at one version", () => {
  const names = listed
    .trim()
    .split("\n")
    .map((path) => basename(path));
  const [, version] = /^tenure-(.*)\.tgz$/.exec(basename(fileOf(".tgz")));
  expect(names.map((name) => name.replace(version, "V"))).toEqual([
    "tenure-client-V.jar",
    "tenure-spring-boot-starter-V.jar",
    "tenure-V-py3-none-any.whl",
    "tenure-V.tgz",
  ]);
});

test("the tarball's client, command and test server work after npm ci --ignore-scripts", async () => {
  const run = project({
    "package.json": "{}",
    "app.mjs": `import { connect } from "tenure"; import { startServer } from "tenure/testing";
      const { address } = await startServer();
      console.log(await (await connect({ address })).withLock("x", (lock) => lock.held));`,
  });
  const flags = ["--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"];
  await run("npm", "install", "--package-lock-only", ...flags, fileOf(".tgz"));
  await run("npm", "ci", ...flags);
  expect([await run(process.execPath, "app.mjs"), await run("node_modules/.bin/tenure", "ls", "--json")]).toEqual([
    "true\n",
    expect.stringMatching(/^\[/),
  ]);
});

test("the wheel takes a lock", async () => {
  const run = project({
    "app.py": 'import tenure, tenure.fence\nwith tenure.Client() as client, client.lock("x") as lock: print(lock.held)',
  });
  await run("python3", "-m", "venv", "venv");
  await run("venv/bin/pip", "install", "--quiet", "--no-compile", fileOf(".whl"));
  expect(await run("venv/bin/python", "app.py")).toBe("True\n");
});

test("the starter's jar brings the client's, and gives a Spring Boot application a lock", async () => {
  const [, version] = /tenure-client-(.*)\.jar/.exec(listed);
  // The local repository is a new one, since the usual one may have an earlier build. That serves only as a cache.
  const sources = [join(release, "maven"), join(homedir(), ".m2/repository")].map(
    (path, id) =>
      `<id>${id}</id><url>${pathToFileURL(path)}</url><releases><checksumPolicy>ignore</checksumPolicy></releases>`,
  );
  const run = project({
    "pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>app</groupId><artifactId>app</artifactId><version>0</version>
      <repositories>${sources.map((source) => `<repository>${source}</repository>`).join("")}</repositories>
      <pluginRepositories><pluginRepository>${sources[1]}</pluginRepository></pluginRepositories>
      <dependencies><dependency>
        <groupId>tenure</groupId><artifactId>tenure-spring-boot-starter</artifactId><version>${version}</version>
      </dependency></dependencies></project>`,
    "App.java": `@org.springframework.boot.autoconfigure.EnableAutoConfiguration
      public class App {
        public static void main(String[] args) throws Exception {
          try (var context = org.springframework.boot.SpringApplication.run(App.class);
              var lock = context.getBean(tenure.TenureClient.class).acquire("x")) {
            System.out.println("token " + lock.token());
          }
        }
      }`,
  });
  const goal = "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies";
  await run("mvn", "--batch-mode", "--quiet", `-Dmaven.repo.local=${run.cwd}/repository`, goal);
  await run("javac", "-proc:none", "-cp", "target/dependency/*", "App.java");
  expect(await run("java", ...QUICK, "-cp", ".:target/dependency/*", "App")).toMatch(/^token \d+$/m);
});
