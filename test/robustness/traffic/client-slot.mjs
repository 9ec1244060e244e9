import { join } from "node:path";
import { Process } from "../../support/process.mjs";

/** A host on the network that always has one client process. Each new process has a new `id`. */
export class ClientSlot {
  #lives = 0;

  constructor(network, recorder, settings) {
    Object.assign(this, network.addHost(), { recorder, settings, name: `client-${settings.slot}` });
  }

  start() {
    const id = `${this.name}.${this.#lives++}`;
    const args = [join(import.meta.dirname, "client.mjs"), JSON.stringify({ ...this.settings, id })];
    this.id = id;
    this.process = new Process(process.execPath, args, { env: { ...process.env, ...this.env } });
    this.process.child.stdin.on("error", () => {});
    void this.process.exited.then(({ code, signal, stderr }) => {
      if (code !== 0 && signal !== "SIGKILL") this.recorder.record("crash", { who: id, output: stderr.slice(-2_000) });
    });
  }

  signal(name) {
    this.process.signal(name);
  }

  async stop() {
    await this.process.stop();
    this.recorder.record("gone", { client: this.id });
  }

  /** Resolves once the process has given the `answer`. */
  order(order, answer) {
    this.process.child.stdin.write(`${order}\n`);
    return this.process.waitFor(new RegExp(`^${answer}$`, "m"));
  }

  close() {
    this.process.child.stdin.write("close\n");
    return this.process.exited;
  }
}
