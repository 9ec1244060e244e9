import { fromDuration, toDuration } from "../../proto/typescript/duration.js";
import { ErrorReason } from "../../proto/typescript/gen/tenure/v1/error_reason.js";
import {
  type LeaseRequest,
  type LeaseRequest_Acquire,
  type LeaseResponse,
  LockServiceService,
} from "../../proto/typescript/gen/tenure/v1/lock.js";
import type { Frame } from "../coordinator/frame.js";
import { crowdedFrame, type Limits, mostFrameEntries } from "../coordinator/limits.js";
import { violation } from "../coordinator/refusal.js";
import type { LockRequest } from "../coordinator/request-table.js";
import type { Session } from "../coordinator/session.js";
import type { CallContext } from "./call.js";
import { serveStream } from "./conversation.js";
import { NO_OWNER, toKind, toRecovery } from "./messages.js";
import { toRefusal } from "./status.js";
import type { StreamCall } from "./stream-call.js";

export function serveLease(context: CallContext, call: StreamCall): void {
  serveStream(context, call, LockServiceService.lease, (first, writer, crowded) => {
    if (!first.open) throw violation("the first frame must have open");
    checkEntries(first, context.coordinator.limits);
    const { secret, stream, ttl, dropGrace, owner = NO_OWNER, requests } = first.open;
    const session = context.coordinator.openLease(
      call.namespace,
      { send: (frame) => writer.write(toResponse(frame)), end: (refusal) => writer.end(refusal) },
      { secret, stream, ttlMs: fromDuration(ttl), graceMs: fromDuration(dropGrace), owner },
      requests.map(toLockRequest),
      crowded,
    );
    try {
      apply(session, first);
    } catch (error) {
      session.end(toRefusal(error, context.log));
    }
    return {
      receive(request) {
        if (request.open) throw violation("only the first frame can have open");
        checkEntries(request, context.coordinator.limits);
        apply(session, request);
      },
      drop: (seenAt) => session.drop(seenAt),
      end: (refusal) => session.end(refusal),
    };
  });
}

/** An entry can take two bytes, and answering a million would hold up every other client's keepalives. */
function checkEntries({ open, releases, acquires }: LeaseRequest, limits: Limits): void {
  const entries = (open?.requests.length ?? 0) + releases.length + acquires.length;
  if (entries > mostFrameEntries(limits)) throw crowdedFrame(limits);
}

function apply(session: Session, request: LeaseRequest): void {
  for (const id of request.releases) session.release(id);
  for (const acquire of request.acquires) session.acquire(toLockRequest(acquire));
  if (request.keepAlive > 0) session.keepAlive(request.keepAlive);
  if (request.close) session.close();
}

function toLockRequest({ id, name, noWait, token, options }: LeaseRequest_Acquire): LockRequest {
  return { id, name, noWait, token: token === undefined ? undefined : Number(token), kind: toKind(options) };
}

function toResponse({ opened, renewed, queued, granted, refused, released, revoked }: Frame): LeaseResponse {
  return {
    opened: opened && {
      leaseId: opened.leaseId,
      ttl: toDuration(opened.ttlMs),
      dropGrace: toDuration(opened.graceMs),
      keepAliveInterval: toDuration(opened.keepAliveMs),
    },
    renewed,
    queued: queued.map(({ id, position, pause }) => ({ id, position, ...toRecovery(pause) })),
    granted: granted.map(({ id, token }) => ({ id, token: BigInt(token) })),
    refused: refused.map(({ id, refusal: { reason, message, retryAfterMs } }) => {
      return { id, reason: ErrorReason[reason], message, retryAfter: toDuration(retryAfterMs) };
    }),
    released,
    revoked,
  };
}
