import { type Limits, overLimit } from "./limits.js";
import { type Reason, Refusal, recovering, storeFull } from "./refusal.js";
import type { CallResult, Operation, Subject } from "./store.js";

/** What is built on leases reaches Redis through this. Both methods reject with a `Refusal`. */
export interface Caller {
  readonly limits: Limits;
  call<Result>(namespace: string, subject: Subject, operation: Operation): Promise<Result>;
  /** For an operator's questions, which take turns. Resolves with undefined if the namespace was never used. */
  read<Result>(namespace: string, subject: Subject, operation: Operation): Promise<Result | undefined>;
}

export function resultOf<Result>({ result, cause, recoveryMs }: CallResult, limits: Limits): Result {
  const { refused, message = "", limit } = result;
  if (!refused) return result as Result;
  if (refused === "RECOVERING") throw recovering(cause, recoveryMs, recoveryMs);
  if (refused === "STORE_FULL") throw storeFull();
  throw limit ? overLimit(limits, limit as keyof Limits) : new Refusal(refused as Reason, message);
}
