import type { ServerWritableStream } from "@grpc/grpc-js";
import {
  LockServiceService,
  type WatchRequest,
  type WatchResponse,
} from "../../proto/typescript/gen/tenure/v1/lock.js";
import { dropped, type Refusal } from "../coordinator/refusal.js";
import type { Watch, WatchPeer } from "../coordinator/watches/watch.js";
import type { Watches } from "../coordinator/watches/watches.js";
import { type CallContext, namespaceOf, REVOKED } from "./call.js";
import { decoded } from "./decoding.js";
import { toLockStatus } from "./messages.js";
import { Output } from "./output.js";
import { toRefusal } from "./status.js";

const HEARTBEAT_MS = 2_000;

export function serveWatch(
  context: CallContext,
  watches: Watches,
  call: ServerWritableStream<WatchRequest, WatchResponse>,
): void {
  let watch: Watch | undefined;
  const end = (refusal: Refusal) => (watch ?? peer).end(refusal);
  const output = new Output(call, context.buffers, end);
  const heartbeat = setInterval(() => peer.send([], false), HEARTBEAT_MS);
  const peer: WatchPeer = {
    send(locks, synced) {
      if (!output.accepting) return;
      output.write(LockServiceService.watch.responseSerialize({ locks: locks.map(toLockStatus), synced }));
    },
    idle: () => output.idle(),
    end(refusal) {
      clearInterval(heartbeat);
      output.end(refusal);
    },
  };
  try {
    const { name, prefix = "" } = decoded(call.request, context.coordinator.limits);
    watch = watches.open(namespaceOf(call.metadata), name === undefined ? { prefix } : { name }, peer);
    call.on("cancelled", () => end(dropped())).on(REVOKED, end);
  } catch (error) {
    end(toRefusal(error, context.log));
  }
}
