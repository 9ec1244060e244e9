import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { postgresDirectory } from "../../scripts/programs.mjs";
import { freePort, Process, unprivileged } from "./process.mjs";

/** A real, empty PostgreSQL on loopback. */
export class PostgresServer {
  static async start() {
    const server = new PostgresServer();
    const [programs, options] = [postgresDirectory(), unprivileged()];
    const setup = ["-D", "data", "-U", "tenure", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"];
    execFileSync(join(programs, "initdb"), setup, { ...options, stdio: "pipe" });
    server.port = await freePort();
    server.url = `postgres://tenure@127.0.0.1:${server.port}/postgres`;
    const args = ["-D", "data", "-h", "127.0.0.1", "-p", `${server.port}`, "-k", "", "-F"];
    server.process = new Process(join(programs, "postgres"), args, options);
    await server.process.waitFor(/ready to accept connections/);
    return server;
  }

  async stop() {
    // KILL would leave its shared memory behind.
    await this.process.stop("SIGQUIT");
  }

  [Symbol.asyncDispose]() {
    return this.stop();
  }
}
