import { fromDuration, toDuration } from "../../proto/typescript/duration.js";
import { type HoldResponse, LockServiceService } from "../../proto/typescript/gen/tenure/v1/lock.js";
import type { HoldPeer } from "../coordinator/hold.js";
import { violation } from "../coordinator/refusal.js";
import type { Terms } from "../coordinator/terms.js";
import type { CallContext } from "./call.js";
import { type StreamWriter, serveStream } from "./conversation.js";
import { NO_OWNER, toKind, toRecovery } from "./messages.js";
import type { StreamCall } from "./stream-call.js";

export function serveHold(context: CallContext, call: StreamCall): void {
  serveStream(context, call, LockServiceService.hold, (first, writer, crowded) => {
    if (!first.acquire) throw violation("the first message must be acquire");
    if (crowded) throw crowded;
    const { name, ttl, dropGrace, wait, owner = NO_OWNER, options } = first.acquire;
    const hold = context.coordinator.openHold(call.namespace, toPeer(writer), {
      name,
      ttlMs: fromDuration(ttl),
      graceMs: fromDuration(dropGrace),
      waitMs: fromDuration(wait),
      owner,
      kind: toKind(options),
    });
    return {
      receive(request) {
        if (request.keepAlive) hold.keepAlive();
        else if (request.release) hold.release();
        else throw violation("only keep_alive and release can follow acquire");
      },
      drop: (seenAt) => hold.drop(seenAt),
      end: (refusal) => hold.end(refusal),
    };
  });
}

function toPeer(writer: StreamWriter<HoldResponse>): HoldPeer {
  const timing = (terms: Terms) => ({ ttl: toDuration(terms.ttlMs), keepAliveInterval: toDuration(terms.keepAliveMs) });
  return {
    queued(terms, position, pause) {
      writer.write({ queued: { position, ...toRecovery(pause), ...timing(terms) } });
    },
    granted: (terms, token) => writer.write({ granted: { token: BigInt(token), ...timing(terms) } }),
    renewed: () => writer.write({ renewed: {} }),
    end(refusal) {
      if (!refusal) writer.write({ released: {} });
      writer.end(refusal);
    },
  };
}
