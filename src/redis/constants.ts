// What TypeScript and Lua must agree on. Lua reads these from `require('constants')`.

export { SPENT_MAX_HOLD_MS } from "../coordinator/kind.js";
export { WORKER_LOCK_PREFIX } from "../coordinator/names.js";

/** The layout of a namespace's keys. */
export const FORMAT = "1";
/** A recovery answers nothing for this long, so a coordinator may believe a check of the primary for no longer. */
export const SILENCE_MS = 1_000;
/** A coordinator's id follows it. */
export const HINT_CHANNEL = "tenure:wake:";
