// What each answer in a coordinator's frame does to its request.

import { fromDuration } from "../../../proto/typescript/duration.js";
import { ErrorReason } from "../../../proto/typescript/gen/tenure/v1/error_reason.js";
import type {
  LeaseResponse_Granted,
  LeaseResponse_Queued,
  LeaseResponse_Refused,
  LeaseResponse_Revoked,
} from "../../../proto/typescript/gen/tenure/v1/lock.js";
import { errorFor, type Reason } from "../errors.js";
import type { Deadline } from "./deadline.js";
import { Grant, type GrantHost, lossOf } from "./grant.js";
import type { RequestTable } from "./request-table.js";

export function applyQueued(requests: RequestTable, queued: LeaseResponse_Queued): void {
  const { id, position, recovery, recoveryCause } = queued;
  requests.stillWaiting(id)?.queued(position, fromDuration(recovery) ?? 0, recoveryCause);
}

export function applyGranted(requests: RequestTable, { id, token }: LeaseResponse_Granted, lease: GrantHost): void {
  const request = requests.stillWaiting(id);
  if (request) requests.granted(request, new Grant(lease, id, request.names, token, request.options));
}

/** On a stream that is not `current`, only a loss counts. */
export function applyRefused(
  requests: RequestTable,
  { id, reason, message, retryAfter }: LeaseResponse_Refused,
  current: boolean,
): void {
  const request = requests.get(id);
  if (request?.state === "held" && reason === ErrorReason.LOCK_LOST) requests.lose([request], message);
  if (!current || !request?.waiting) return;
  const text = `lock ${JSON.stringify(request.name)}: ${message}`;
  request.refused(errorFor(ErrorReason[reason] as Reason, text, fromDuration(retryAfter)));
  requests.forget(request);
}

/** A holder has until `deadline`, as it stands now, to stop. */
export function applyRevoked(requests: RequestTable, { id, message }: LeaseResponse_Revoked, deadline: Deadline): void {
  const request = requests.get(id);
  if (request?.waiting) request.giveUp(lossOf(request, message));
  if (request?.state !== "held") return;
  request.grant?.markStopping(lossOf(request, message), deadline.remainingMs);
  request.grant?.announceLoss();
}
