import type { Address } from "../url.js";

/** A check that takes longer is of no use: replies need one that began within this time. */
export const CHECK_LIFETIME_MS = 1_000;

export interface Primary {
  address: Address;
  /** Differs whenever another server, or another run of it, is named. */
  id: string;
  /** What `INFO` must say on a connection to it, where the check can tell. */
  runId?: string;
}

/** Asks whoever has the authority which server is the primary. */
export interface Locator {
  /** Rejects, with the cause, when none is named. */
  check(): Promise<Primary>;
}
