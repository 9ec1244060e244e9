import { LockServiceService } from "../../proto/typescript/gen/tenure/v1/lock.js";
import { dropped, type Refusal, violation } from "../coordinator/refusal.js";
import type { Watch, WatchPeer } from "../coordinator/watches/watch.js";
import type { Watches } from "../coordinator/watches/watches.js";
import type { CallContext } from "./call.js";
import { decodeWithin } from "./decoding.js";
import { toLockStatus } from "./messages.js";
import { toRefusal } from "./status.js";
import type { StreamCall } from "./stream-call.js";

const HEARTBEAT_MS = 2_000;

export function serveWatch(context: CallContext, watches: Watches, call: StreamCall): void {
  const { requestDeserialize, responseSerialize } = LockServiceService.watch;
  const { output } = call;
  let watch: Watch | undefined;
  let heartbeat: NodeJS.Timeout | undefined;
  const end = (refusal: Refusal) => (watch ?? peer).end(refusal);
  const peer: WatchPeer = {
    send(locks, synced) {
      if (output.accepting) output.write(responseSerialize({ locks: locks.map(toLockStatus), synced }));
    },
    idle: () => output.idle(),
    end(refusal) {
      clearInterval(heartbeat);
      call.end(refusal);
    },
  };
  call.start({
    message(bytes) {
      try {
        if (watch) throw violation("a watch has one request");
        const { name, prefix = "" } = decodeWithin(context.coordinator.limits, requestDeserialize, bytes);
        heartbeat = setInterval(() => peer.send([], false), HEARTBEAT_MS);
        watch = watches.open(call.namespace, name === undefined ? { prefix } : { name }, peer);
      } catch (error) {
        end(toRefusal(error, context.log));
      }
    },
    halfClosed() {
      if (!watch) end(violation("the stream ended with no message"));
    },
    cancelled: () => end(dropped()),
    refuse: end,
  });
}
