import { createInterface } from "node:readline";
import { Process } from "../support/process.mjs";

/** For a call whose answer is more than a value. */
export class Answer {
  constructor(fields) {
    this.fields = { value: null, ...fields };
  }
}

/** One command to a driver: its result, its events, and the object that it may have made. */
class Command {
  events = [];
  /** `{ ok }` or `{ error }`, once it has ended. */
  outcome;
  #listeners = new Set();

  constructor(driver, id, calls) {
    Object.assign(this, { driver, id, calls });
  }

  /** Resolves with `ok`, or rejects with the error. */
  get result() {
    return this.#when(() => this.outcome).then(
      ({ ok, error }) => ok ?? Promise.reject(Object.assign(new Error(), error)),
    );
  }

  /** Resolves with the error's kind, or with "ok". */
  get kind() {
    return this.#when(() => this.outcome).then(({ error }) => error?.kind ?? "ok");
  }

  /** Resolves with the nth event of a name, from 0. */
  event(name, index = 0) {
    const found = () => this.events.filter(({ event }) => event === name)[index] ?? this.outcome?.error;
    return this.#when(found).then((each) => (each.event ? each : Promise.reject(Object.assign(new Error(), each))));
  }

  cancel() {
    return this.driver.send("cancel", { of: this.id }).result;
  }

  receive(message) {
    if (message.event) this.events.push(message);
    else this.outcome ??= message;
    for (const listener of this.#listeners) listener();
  }

  #when(find) {
    return new Promise((resolve) => {
      const check = () => find() && this.#listeners.delete(check) && resolve(find());
      this.#listeners.add(check);
      check();
    });
  }
}

/** A driver's process. See README.md for what it speaks. */
export class Driver {
  #commands = new Map();

  constructor([program, ...args], env) {
    this.process = new Process(program, args, { env: { ...process.env, ...env } });
    this.process.child.stdin.on("error", () => {});
    createInterface(this.process.child.stdout).on("line", (line) => this.#receive(JSON.parse(line)));
    this.process.exited.then(({ stderr }) => {
      this.ended = { error: { kind: "driver ended", message: `the driver ended: ${stderr}` } };
      for (const command of this.#commands.values()) command.receive(this.ended);
    });
  }

  /** `calls` has a function for each kind of call that the command makes. */
  send(op, fields, calls = {}) {
    const command = new Command(this, this.#commands.size + 1, calls);
    this.#commands.set(command.id, command);
    if (this.ended) command.receive(this.ended);
    else this.#write({ id: command.id, op, ...fields });
    return command;
  }

  async connect(options) {
    const command = this.send("connect", options);
    await command.result;
    return new RemoteClient(command);
  }

  stop() {
    return this.process.stop();
  }

  async #receive(message) {
    const command = this.#commands.get(message.id);
    if (!message.call) return command.receive(message);
    const { callId } = message;
    try {
      const value = (await command.calls[message.call](message)) ?? null;
      this.#write({ op: "answer", callId, ...(value instanceof Answer ? value.fields : { value }) });
    } catch (error) {
      this.#write({ op: "answer", callId, error: error.message });
    }
  }

  #write(message) {
    this.process.child.stdin.write(`${JSON.stringify(message)}\n`);
  }
}

class RemoteClient {
  constructor(connection) {
    this.connection = connection;
  }

  send(op, fields, calls) {
    return this.connection.driver.send(op, { client: this.connection.id, ...fields }, calls);
  }

  /** Returns at once. `granted` resolves with the lock, or with null for a try that found it busy. */
  request(names, options, op = "acquire") {
    const command = this.send(op, { names: [names].flat(), ...options });
    const granted = () => command.result.then(({ token }) => token && new RemoteLock(command, BigInt(token)));
    return Object.defineProperty(command, "granted", { get: granted });
  }

  acquire(names, options) {
    return this.request(names, options).granted;
  }

  tryAcquire(names, options) {
    return this.request(names, options, "try").granted;
  }

  async enqueue(names, options, op) {
    const request = this.request(names, options, op);
    await request.event("queued");
    return request;
  }

  async job(name, { produce, consume, ...settings } = {}) {
    const command = this.send(
      "job",
      { name, ...settings, produces: !!produce, consumes: !!consume },
      { produce, consume },
    );
    await command.result;
    return Object.assign(command, {
      do: (op, fields) => command.driver.send(op, { job: command.id, ...fields }).result,
    });
  }

  /** A driver that a test has killed has nothing left to close. */
  async close() {
    await this.send("close", { timeoutMs: 0 }).kind;
  }
}

class RemoteLock {
  constructor(command, token) {
    Object.assign(this, { command, token, id: command.id });
  }

  async held() {
    return (await this.command.driver.send("held", { lock: this.id }).result).held;
  }

  /** Resolves with when the holder was told. */
  async lost() {
    return (await this.command.event("lost")).at;
  }

  release() {
    return this.command.driver.send("release", { lock: this.id }).result;
  }
}
