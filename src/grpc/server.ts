import { promisify } from "node:util";
import { logVerbosity, Server, ServerCredentials, type ServerInterceptingCall, setLogVerbosity } from "@grpc/grpc-js";
import { AdminServiceService } from "../../proto/typescript/gen/tenure/v1/admin.js";
import { JobServiceService } from "../../proto/typescript/gen/tenure/v1/job.js";
import { LockServiceService } from "../../proto/typescript/gen/tenure/v1/lock.js";
import { SequenceServiceService } from "../../proto/typescript/gen/tenure/v1/sequence.js";
import { Connections } from "../access/connections.js";
import type { Gate } from "../access/gate.js";
import type { Coordinator } from "../coordinator/coordinator.js";
import { Workers } from "../coordinator/jobs/workers.js";
import { Watches } from "../coordinator/watches/watches.js";
import type { Log } from "../telemetry/log.js";
import { ADMIN_ROLES, adminService } from "./admin.js";
import { groupArrivals } from "./arrivals.js";
import type { CallContext } from "./call.js";
import { endSilentStreams } from "./conversation.js";
import { addGuarded, guardStream } from "./guard.js";
import { HangUps } from "./hang-ups.js";
import { serveHold } from "./hold.js";
import { JOB_ROLES, jobService } from "./job.js";
import { addKeyless, limitingKeyless } from "./keyless.js";
import { serveLease } from "./lease.js";
import { Buffers } from "./output.js";
import { ReadScheduler } from "./read-scheduler.js";
import { sequenceService } from "./sequence.js";
import { divert, endsOf, namingFrameLimit, prepareListeners } from "./transport.js";
import { serveWatch } from "./watch.js";

/** Time for the last statuses to reach clients, so that they can tell a notice from a break. */
const FAREWELL_MS = 1_000;

export class GrpcServer {
  readonly #server: Server;
  readonly #setServing: (serving: boolean) => void;
  readonly #context: CallContext;
  readonly #watches: Watches;
  readonly #workers: Workers;
  #stopping = false;

  constructor(coordinator: Coordinator, log: Log, gate: Gate) {
    // grpc-js would print what it also reports to us, outside the log's format.
    setLogVerbosity(logVerbosity.NONE);
    const connections = new Connections(coordinator.limits.connections, log);
    this.#context = {
      coordinator,
      log,
      connections,
      silentStreams: new Set(),
      reads: new ReadScheduler(),
      buffers: new Buffers(coordinator.limits),
      hangUps: new HangUps(coordinator.clock),
    };
    this.#watches = new Watches(coordinator);
    this.#workers = new Workers(coordinator);
    this.#server = new Server({
      "grpc.max_receive_message_length": coordinator.limits.frameBytes,
      interceptors: [
        namingFrameLimit(coordinator.limits),
        limitingKeyless(coordinator.limits),
        (_method, call) => {
          connections.touch(endsOf(call));
          return call as ServerInterceptingCall;
        },
      ],
      "grpc.enable_channelz": 0,
      // Frees the connections of clients that went dark. Their leases do not depend on it.
      "grpc.keepalive_time_ms": 60_000,
      "grpc.keepalive_timeout_ms": 60_000,
    });
    const checks = { gate, coordinator };
    const { hold, lease, watch } = LockServiceService;
    const streams = new Map([
      [hold.path, guardStream(this.#context, checks, "lock", serveHold)],
      [lease.path, guardStream(this.#context, checks, "lock", serveLease)],
      [
        watch.path,
        guardStream(this.#context, checks, "read", (context, call) => serveWatch(context, this.#watches, call)),
      ],
    ]);
    prepareListeners(this.#server, (listener) => {
      divert(listener, streams);
      groupArrivals(listener, coordinator.clock);
      listener.on("connection", (socket) => connections.add(socket));
      listener.on("session", (session) => this.#context.hangUps.watch(session));
    });
    addGuarded(this.#server, checks, SequenceServiceService, sequenceService(this.#context), { next: "lock" });
    addGuarded(this.#server, checks, JobServiceService, jobService(this.#context, this.#workers), JOB_ROLES);
    addGuarded(this.#server, checks, AdminServiceService, adminService(this.#context), ADMIN_ROLES);
    this.#setServing = addKeyless(this.#server);
    this.setReady(true);
  }

  /** Resolves with the port. */
  async listen(host: string, port: number, credentials = ServerCredentials.createInsecure()): Promise<number> {
    const bind = promisify(this.#server.bindAsync.bind(this.#server));
    try {
      return await bind(`dns:${host}:${port}`, credentials);
    } catch (error) {
      throw new Error(
        `cannot listen on ${host}:${port}: ${(error as Error).message.replace(/^No address added.*?errors: /, "")}`,
      );
    }
  }

  setReady(ready: boolean): void {
    this.#setServing(ready && !this.#stopping);
  }

  /** Fails readiness, sends clients elsewhere, and closes. */
  async stop(): Promise<void> {
    this.#stopping = true;
    this.setReady(false);
    endSilentStreams(this.#context);
    this.#watches.stop();
    this.#workers.stop();
    await this.#context.coordinator.drain();
    await new Promise((resolve) => {
      this.#server.tryShutdown(resolve);
      setTimeout(resolve, FAREWELL_MS).unref();
    });
    this.#server.forceShutdown();
  }
}
