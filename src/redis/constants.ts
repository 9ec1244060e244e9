// What TypeScript and Lua must agree on. Lua reads these from `require('constants')`.

export { SPENT_MAX_HOLD_MS } from "../coordinator/kind.js";
export { WORKER_LOCK_PREFIX } from "../coordinator/names.js";
export { LONGEST_IDLE_MS, VALUE_IN_FLIGHT_MS } from "../coordinator/recovery/floors.js";

/** The layout of a namespace's keys. */
export const FORMAT = "2";
/** `tenure move` puts this before the format of what it leaves behind. */
export const MOVED = "moved:";
/** A recovery allows this long for coordinators to leave the old primary, so none may believe a check of it for longer. */
export const SILENCE_MS = 1_000;
/** By then every coordinator has left a primary that a plain address has moved away from. See primary/single.ts. */
export const LATE_MS = 35_000;
/** A coordinator's id follows it. */
export const HINT_CHANNEL = "tenure:wake:";
