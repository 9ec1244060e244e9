import type { Clock } from "./clock.js";
import { type Limits, overLimit } from "./limits.js";
import type { InputOf, OperationName, ResultOf } from "./operations.js";
import { Refusal, recovering, storeFull } from "./refusal.js";
import type { CallResult } from "./store.js";

/** What is built on leases reaches Redis through this. Both methods reject with a `Refusal`. */
export interface Caller {
  readonly limits: Limits;
  readonly clock: Clock;
  call<Name extends OperationName>(namespace: string, name: Name, input: InputOf<Name>): Promise<ResultOf<Name>>;
  /** For an operator's questions, which take turns. Resolves with undefined if the namespace was never used. */
  read<Name extends OperationName>(
    namespace: string,
    name: Name,
    input: InputOf<Name>,
  ): Promise<ResultOf<Name> | undefined>;
}

export function resultOf<Name extends OperationName>(reply: CallResult<Name>, limits: Limits): ResultOf<Name> {
  const { result, cause, recoveryMs } = reply;
  if (!("refused" in result)) return result;
  if (result.refused === "RECOVERING") throw recovering(cause, recoveryMs, recoveryMs);
  if (result.refused === "STORE_FULL") throw storeFull();
  throw result.limit ? overLimit(limits, result.limit) : new Refusal(result.refused, result.message ?? "");
}
