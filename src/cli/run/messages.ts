import type { Schedule } from "./schedule.js";

/** From the wrapper to its watchdog. */
export type Order =
  | { type: "start"; argv: string[]; env: NodeJS.ProcessEnv; schedule: Schedule }
  | { type: "schedule"; schedule: Schedule }
  | { type: "signal"; signal: NodeJS.Signals };

/** From the watchdog to its wrapper. After the last three, no process of the command is left. */
export type Report =
  | { type: "ready" }
  | { type: "started"; group: number }
  | { type: "lingering" }
  | { type: "exited"; status: number }
  | { type: "expired" }
  | { type: "unstartable"; code: string };
