import { Coordinator } from "../../coordinator/coordinator.js";
import { GrpcServer } from "../../grpc/server.js";
import { createLog } from "../../telemetry/log.js";
import { Exit, failWith } from "../exit.js";
import { openAccess } from "./access.js";
import type { ServeOptions } from "./command.js";
import { openStore } from "./store.js";

export async function serve(options: ServeOptions): Promise<void> {
  const { listen, maxTtl } = options;
  const log = createLog(options.logLevel);
  const stopSignal = new Promise((resolve) => process.on("SIGTERM", resolve).on("SIGINT", resolve));

  const { gate, credentials } = await openAccess(listen.host, options, log);
  const { store, close } = await openStore(options, log);
  try {
    const maxTtlMs = (namespace: string) => maxTtl.byNamespace.get(namespace) ?? maxTtl.general;
    const server = new GrpcServer(new Coordinator({ store, log, limits: options.limit, maxTtlMs }), log, gate);
    store.on("availability", (failure) => {
      server.setReady(!failure);
      if (failure) log.warn({ cause: failure.message }, "Redis is unavailable");
      else log.info("Redis is available");
    });
    const port = await failWith(Exit.unavailable, () => server.listen(listen.host, listen.port, credentials));
    console.log(`listening on ${listen.host}:${port}`);

    log.info({ signal: await stopSignal }, "draining");
    await server.stop();
  } finally {
    await close();
  }
}
