// Follows docs/tutorial.md block by block. Commands, programs and expected output all come from the page.
import { readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { freshClone } from "../support/checkout.mjs";
import { freePort, Process, ROOT, temporaryDirectory } from "../support/process.mjs";

const TUTORIAL_MS = 300_000;
const PAGE = readFileSync(join(ROOT, "docs/tutorial.md"), "utf8");

/** Blanks what the page says will differ. */
const general = (text) =>
  text
    .replace(/\d{16}/g, "TOKEN")
    .replace(/\d{4}-\d\d-\d\dT[\d:]+Z/g, "TIME")
    .replace(/(?<= )[\w.-]+:\d+\b/g, "ADDRESS")
    .replace(/(?<= )\d+m?s\b/g, "SPAN")
    .replace(/ +/g, " ");

const linesOf = (text) => text.split("\n").filter(Boolean);

/** Someone who reads the page from top to bottom, with a clone and some terminals. */
class Reader {
  unread = [...PAGE.matchAll(/^```(\w*)\n(.*?)^```/gms)];

  constructor(address) {
    const fresh = freshClone();
    this.cwd = this.clone = join(dirname(fresh), "tenure");
    renameSync(fresh, this.clone);
    // This spares `npm start` half a minute of downloads. It still builds.
    symlinkSync(join(ROOT, "node_modules"), join(this.clone, "node_modules"));
    this.env = {
      ...process.env,
      TENURE_LISTEN: address,
      TENURE_ADDRESS: address,
      TENURE_DATA_DIR: temporaryDirectory(),
      TENURE_RECEIPT_DIR: temporaryDirectory(),
      npm_config_prefer_offline: "true",
      npm_config_audit: "false",
    };
  }

  read(language) {
    const [, found, text] = this.unread.shift();
    expect(found, text).toBe(language);
    return text;
  }

  /** Saves the next program under the name that the page gives it. */
  save() {
    const [, name] = [...PAGE.slice(0, this.unread[0].index).matchAll(/Save this as `(.*?)`/g)].at(-1);
    writeFileSync(join(this.cwd, name), this.read("js"));
  }

  /** As in a terminal, the command has a process group of its own. */
  type(script) {
    const command = new Process("sh", ["-ec", script], { cwd: this.cwd, env: this.env, detached: true });
    onTestFinished(() => {
      if (command.child.exitCode === null && command.child.signalCode === null) process.kill(-command.pid, "SIGKILL");
    });
    return command;
  }

  /** The next `$ command`, and the output that the page shows for it. */
  session() {
    const [, command, output] = /^\$ (.*)\n([\s\S]*)/.exec(this.read("console"));
    return { command: `exec ${command}`, output };
  }

  /** Starts the next command, and resolves once it has printed what the page shows. */
  async start({ command, output } = this.session()) {
    const started = this.type(command);
    await expectToPrint(started, output);
    return started;
  }

  async run() {
    const { command, output } = this.session();
    expect(general(await success(this.type(command)))).toBe(general(output));
  }
}

async function expectToPrint(command, text, { afterLines = 0 } = {}) {
  const [, printed] = await command.waitFor(new RegExp(`^(?:.*\n){${afterLines}}((?:.*\n){${linesOf(text).length}})`));
  expect(general(printed)).toBe(general(text));
}

async function success(command) {
  const { code, stdout, stderr } = await command.exited;
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

function pressEnter(command) {
  command.child.stdin.write("\n");
  return success(command);
}

function pressCtrlC(command) {
  process.kill(-command.pid, "SIGINT");
  return command.exited;
}

async function startCoordinator(reader) {
  const coordinator = reader.type(reader.read("sh"));
  const [listening] = await coordinator.waitFor(/^listening on .*\n/m);
  expect(general(listening)).toBe(general(reader.read("text")));
  reader.cwd = linesOf(await success(reader.type(`${reader.read("sh")}pwd`))).at(-1);
  return coordinator;
}

async function takeALock(reader) {
  reader.save();
  const [first, second] = [await reader.start(), await reader.start()];
  await reader.run();
  await pressEnter(first);
  await expectToPrint(second, reader.read("text"), { afterLines: 1 });
  await pressEnter(second);
  const [earlier, later] = [first, second].map(({ stdout }) => BigInt(/\d{16}/.exec(stdout)[0]));
  expect(later).toBeGreaterThan(earlier);
}

async function seeAStaleWriteRefused(reader) {
  const bank = reader.type(reader.read("sh"));
  await bank.waitFor(/ready to accept connections/i);
  reader.save();
  const frozen = await reader.start();
  await reader.run();
  await pressEnter(frozen);
  await expectToPrint(frozen, reader.read("text"), { afterLines: 2 });
  await reader.run();
  await pressCtrlC(bank);
}

/** Resolves with the id of the first run that all the workers have worked on. */
function sharedRun(workers) {
  return new Promise((resolve, reject) => {
    const check = () => {
      const [first, ...others] = workers.map(({ stdout }) => stdout.match(/^\S+(?= shipped)/gm) ?? []);
      const id = first.find((each) => others.every((ids) => ids.includes(each)));
      if (id) resolve(id);
    };
    for (const { child, exited } of workers) {
      child.stdout.on("data", check);
      exited.then(({ stderr }) => reject(new Error(`a worker exited: ${stderr}`)));
    }
    check();
  });
}

async function shareAJob(reader) {
  reader.save();
  const session = reader.session();
  const workers = await Promise.all([reader.start(session), reader.start(session)]);
  const [leaver, stayer] = workers;
  const shown = linesOf(general(reader.read("text") + reader.read("text"))).sort();

  const shared = await sharedRun(workers);
  expect(await pressCtrlC(leaver)).toMatchObject({ code: 0, stderr: "" });
  const [, alone] = await stayer.waitFor(new RegExp(`${shared}[^]*\n(\\S+) listed the orders\n(?:\\1 shipped.*\n){4}`));
  for (const id of [shared, alone]) {
    const lines = linesOf(leaver.stdout + stayer.stdout).filter((line) => line.startsWith(id));
    expect(lines.map(general).sort()).toEqual(shown);
  }

  // A worker reports its last item after printing it, and has done so once it has exited.
  expect(await pressCtrlC(stayer)).toMatchObject({ code: 0, stderr: "" });
  const { command, output } = reader.session();
  const listed = linesOf(general(await success(reader.type(command))));
  expect(listed).toEqual(expect.arrayContaining(linesOf(general(output))));
}

test("the tutorial does what it says", { timeout: TUTORIAL_MS }, async () => {
  const reader = new Reader(`127.0.0.1:${await freePort()}`);
  const coordinator = await startCoordinator(reader);
  await takeALock(reader);
  await seeAStaleWriteRefused(reader);
  await shareAJob(reader);
  await pressCtrlC(coordinator);
  expect(reader.unread.map(([block]) => block)).toEqual([]);
});
