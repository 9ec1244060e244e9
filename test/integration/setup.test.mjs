import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { hasLockedPackages } from "../../scripts/checkout.mjs";
import { Process, ROOT, temporaryDirectory } from "../support/process.mjs";

const INSTALLS_NGINX = `echo "apt-get $*"; [ "$1" = update ] || /bin/cp "$0" "$PATH/nginx"`;

/** Asks for nginx as user `uid`, on a PATH that holds only the given shell scripts. */
async function install(uid, commands) {
  const PATH = temporaryDirectory();
  for (const [name, body] of Object.entries(commands)) {
    writeFileSync(join(PATH, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  }
  const script = `process.getuid = () => ${uid};
    import("./scripts/system.mjs").then(({ installPrograms }) => installPrograms(["nginx"]))`;
  const result = await new Process(process.execPath, ["-e", script], { cwd: ROOT, env: { PATH } }).exited;
  return { ...result, installed: existsSync(join(PATH, "nginx")) };
}

describe("the checkout's installer", () => {
  test("does not install the npm packages a second time", () => {
    expect(hasLockedPackages()).toBe(true);
  });

  test("says what it will run, and then runs it", async () => {
    const result = await install(0, { "apt-get": INSTALLS_NGINX });
    expect(result).toMatchObject({ code: 0, stdout: "", installed: true });
    expect(result.stderr).toMatch(/^tenure: nginx not found; installing with: apt-get install .*nginx\napt-get update/);
  });

  test("does nothing when the program is there", async () => {
    expect(await install(0, { "apt-get": INSTALLS_NGINX, nginx: "" })).toMatchObject({ code: 0, stderr: "" });
  });

  test("without root, prints the command and a way that needs none", async () => {
    const result = await install(1000, { "apt-get": INSTALLS_NGINX });
    expect(result).toMatchObject({ code: 69, installed: false });
    expect(result.stderr).toMatch(/sudo apt-get install .*nginx\n.*without root: +conda install/);
  });

  test.each([
    [{}, /no known package manager/],
    [{ "apt-get": "exit 100" }, /apt-get failed/],
    [{ "apt-get": "" }, /too old, or not on PATH/],
  ])("names the cause when it cannot install (%j)", async (commands, cause) => {
    expect(await install(0, commands)).toMatchObject({ code: 69, stderr: expect.stringMatching(cause) });
  });
});
