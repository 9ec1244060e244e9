import type { ConnectionFlags } from "../connection.js";

export interface RunOptions extends ConnectionFlags {
  nonblock?: boolean;
  wait?: number;
  conflictExitCode: number;
  shared?: boolean;
  limit?: number;
  weight?: number;
  maxHold?: number;
  oncePer?: number;
  ttl?: number;
  dropGrace?: number;
}
