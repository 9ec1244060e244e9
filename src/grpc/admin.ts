import { toDuration } from "../../clients/typescript/duration.js";
import type { AdminServiceServer } from "../../clients/typescript/gen/tenure/v1/admin.js";
import { type CallContext, unary } from "./call.js";

export function adminService(context: CallContext): AdminServiceServer {
  return {
    listLocks: unary(context, async ({ prefix, pageToken }, namespace) => {
      const page = await context.coordinator.listLocks(namespace, prefix, pageToken);
      const locks = page.locks.map(({ name, waiters, holders }) => ({
        name,
        waiters,
        holders: holders.map(({ token, leaseId, owner, ageMs, timeLeftMs }) => {
          return { token: BigInt(token), leaseId, owner, age: toDuration(ageMs), timeLeft: toDuration(timeLeftMs) };
        }),
      }));
      return { locks, nextPageToken: page.cursor };
    }),
  };
}
