import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { daemonPath } from "../../scripts/programs.mjs";
import { freePort, Process, unprivileged } from "./process.mjs";

/** Pools by transaction, and wipes each connection after every one, so that any reliance on its state shows. */
export async function startPgBouncer(postgres) {
  const [port, options] = [await freePort(), unprivileged()];
  const settings = `[databases]
postgres = host=127.0.0.1 port=${postgres.port} user=tenure
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
server_reset_query_always = 1
server_round_robin = 1
`;
  writeFileSync(join(options.cwd, "pgbouncer.ini"), settings);
  const process = new Process(daemonPath("pgbouncer"), ["pgbouncer.ini"], options);
  await process.waitFor(/process up/);
  return { url: `postgres://tenure@127.0.0.1:${port}/postgres`, stop: () => process.stop() };
}
