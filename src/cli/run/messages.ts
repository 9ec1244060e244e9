import type { Launch } from "./launch.js";
import type { Schedule } from "./schedule.js";

/** From the wrapper to its watchdog. */
export type Order =
  | { type: "start"; launch: Launch; descriptors: number[]; schedule: Schedule }
  | { type: "schedule"; schedule: Schedule }
  | { type: "signal"; signal: NodeJS.Signals };

/** From the watchdog to its wrapper. After the last three, nothing that needs the lock is left. */
export type Report =
  | { type: "ready" }
  | { type: "started"; group: number }
  | { type: "lingering" }
  | { type: "strays"; processes: string[] }
  | { type: "exited"; status: number }
  | { type: "expired" }
  | { type: "unstartable"; code: string };
