// The program of the renewal thread. The real lease lives here, with its connection, so a busy main thread delays
// neither its renewals nor its resumes.
import { type MessagePort, workerData } from "node:worker_threads";
import { Endpoints } from "../connection/endpoints.js";
import type { Grant } from "../lease/grant.js";
import { Lease } from "../lease/lease.js";
import type { ConnectOptions, QueueStatus } from "../options.js";
import { systemRuntime } from "../runtime.js";
import { type News, type Order, type Standing, toPlain } from "./messages.js";

const { options, port } = workerData as { options: ConnectOptions; port: MessagePort };
const tell = (news: News) => port.postMessage(news);
const requests = new Map<number, { cancel: AbortController; granted: Promise<Grant | undefined> }>();

const lease: Lease = new Lease(systemRuntime(new Endpoints(options)), options, {
  connected: () => tell({ type: "connected", terms: lease.terms }),
  disconnected: (error) => tell({ type: "disconnected", error: toPlain(error) }),
  failed: (error) => tell({ type: "failed", error: toPlain(error) }),
  deadlineMoved: () => tell({ type: "deadline", ...standing() }),
  pulsed: () => tell({ type: "pulse", ...standing() }),
});

/** The clocks are read first, so that a pause between the readings errs early. */
function standing(): Standing {
  return {
    hrtime: process.hrtime.bigint(),
    wall: Date.now(),
    remainingMs: lease.remainingMs(),
    vouchedMs: lease.vouchedMs,
  };
}

function acquire({ id, names, options }: Order & { type: "acquire" }): void {
  const cancel = new AbortController();
  const onQueued = (status: QueueStatus) => tell({ type: "queued", id, status });
  const granted = lease.acquire(names, { ...options, signal: cancel.signal, onQueued }).then(
    (grant) => {
      // A loss is told as it happens, and so before the renewal that the same frame may bring.
      const { signal } = grant;
      const lost = () => tell({ type: "lost", id, message: signal.reason.message, revoked: grant.stopping });
      if (grant.live) {
        signal.addEventListener("abort", lost);
        tell({ type: "granted", id, token: grant.token });
        return grant;
      }
      void grant.release();
      return refuse(id, signal.reason);
    },
    (error) => (cancel.signal.aborted ? undefined : refuse(id, error)),
  );
  requests.set(id, { cancel, granted });
}

function refuse(id: number, error: Parameters<typeof toPlain>[0]): undefined {
  requests.delete(id);
  tell({ type: "refused", id, error: toPlain(error) });
}

async function release(id: number): Promise<void> {
  const request = requests.get(id);
  requests.delete(id);
  request?.cancel.abort();
  await (await request?.granted)?.release();
  tell({ type: "released", id });
}

async function confirm(id: number): Promise<void> {
  tell({ type: "confirmed", id, proven: await lease.confirm() });
}

port.on("message", (order: Order) => {
  if (order.type === "acquire") acquire(order);
  else if (order.type === "release") void release(order.id);
  else if (order.type === "confirm") void confirm(order.id);
  else void lease.close().then(() => tell({ type: "closed" }));
});
lease.probe();
