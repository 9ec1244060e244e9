import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { daemonPath } from "../../scripts/programs.mjs";
import { freePort, Process, unprivileged } from "./process.mjs";

/** A real MariaDB on loopback, with an empty database. */
export class MariaDbServer {
  static async start() {
    const server = new MariaDbServer();
    const options = unprivileged();
    const common = [
      "--no-defaults",
      `--datadir=${join(options.cwd, "data")}`,
      "--innodb-log-file-size=8M",
      "--innodb-flush-method=nosync",
    ];
    execFileSync("mariadb-install-db", [...common, "--auth-root-authentication-method=normal"], {
      ...options,
      stdio: "pipe",
    });
    server.port = await freePort();
    server.url = `mysql://root@127.0.0.1:${server.port}/test`;
    const args = [...common, "--bind-address=127.0.0.1", `--port=${server.port}`, `--socket=${join(options.cwd, "s")}`];
    server.process = new Process(daemonPath("mariadbd"), args, options);
    await server.process.waitFor(/ready for connections/);
    return server;
  }

  async stop() {
    await this.process.stop();
  }

  [Symbol.asyncDispose]() {
    return this.stop();
  }
}
