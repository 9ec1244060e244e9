import { toDuration } from "../../clients/typescript/duration.js";
import type { AdminServiceServer } from "../../clients/typescript/gen/tenure/v1/admin.js";
import { inspectLock, listLocks } from "../coordinator/lock-state.js";
import { fromLua } from "../coordinator/store.js";
import { type CallContext, unary } from "./call.js";
import { toHolder, toLockStatus } from "./messages.js";

export const ADMIN_ROLES = { listLocks: "read", inspectLock: "read" } as const;

export function adminService(context: CallContext): AdminServiceServer {
  const { coordinator } = context;
  return {
    listLocks: unary(context, async ({ prefix, pageToken }, namespace) => {
      const { locks, nextPageToken } = await listLocks(coordinator, namespace, prefix, pageToken);
      return { locks: locks.map(toLockStatus), nextPageToken };
    }),
    inspectLock: unary(context, async ({ name, most }, namespace) => {
      const { lock, queue, recoveryMs } = await inspectLock(coordinator, namespace, name, most);
      const recovery = toDuration(recoveryMs || undefined);
      return { lock: toLockStatus(lock), queue: fromLua(queue).map(toHolder), recovery };
    }),
  };
}
