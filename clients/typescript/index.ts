export type { HolderInfo, LockInfo } from "./admin.js";
export { type Client, type ClientEvents, connect } from "./client.js";
export {
  ClientClosedError,
  DeniedError,
  InvalidArgumentError,
  LimitExceededError,
  LockBusyError,
  LockLostError,
  type Reason,
  TenureError,
  UnavailableError,
  WaitTimeoutError,
} from "./errors.js";
export type { Lock } from "./lock.js";
export type { AcquireOptions, ConnectOptions, QueueStatus, TlsOptions, TryOptions } from "./options.js";
