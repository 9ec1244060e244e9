import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { freePort, Process, ROOT, temporaryDirectory } from "./process.mjs";

/** Runs the documented configuration, with ports of its own and with `changes` made. */
export async function startNginx(scene, { changes = [], main = "" } = {}) {
  const address = `127.0.0.1:${await freePort()}`;
  let site = readFileSync(join(ROOT, "deploy/nginx.conf"), "utf8");
  for (const [from, to] of [["127.0.0.1:7420", scene.coordinator.address], ["127.0.0.1:7421", address], ...changes]) {
    expect(site).toContain(from);
    site = site.replaceAll(from, to);
  }
  const directory = temporaryDirectory();
  const paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  const http = `http { access_log off; ${paths.join(" ")}\n${site} }`;
  const file = join(directory, "nginx.conf");
  writeFileSync(file, `daemon off; pid nginx.pid; error_log stderr notice; ${main} events {} ${http}`);
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const nginx = new Process("nginx", ["-p", directory, "-e", "stderr", "-c", file], { detached: true, env });
  scene.own({ stop: () => nginx.stop("SIGTERM") });
  await nginx.waitFor(/start worker process/);
  return { address, reload: () => nginx.signal("SIGHUP") };
}

/** With a 3 s idle limit, a 4 KiB body limit and a reload every 5 s. */
export async function startHarshNginx(scene) {
  const changes = [
    ["timeout 60s", "timeout 3s"],
    ["client_max_body_size 0", "client_max_body_size 4k"],
  ];
  // Without a limit, old workers would serve their streams for ever and a reload would cut nothing.
  const nginx = await startNginx(scene, { changes, main: "worker_shutdown_timeout 1s;" });
  const reloads = setInterval(nginx.reload, 5_000);
  scene.own({ stop: () => clearInterval(reloads) });
  return nginx;
}
