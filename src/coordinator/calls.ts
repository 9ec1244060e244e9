import type { Clock } from "./clock.js";
import { type Limits, overLimit } from "./limits.js";
import type { News } from "./news.js";
import type { InputOf, OperationName, ResultOf } from "./operations.js";
import { type Pause, recovering } from "./recovery/pause.js";
import { Refusal, storeFull } from "./refusal.js";
import type { CallResult, Condition, Floor } from "./store.js";
import type { Survey } from "./survey.js";

const RETRY_AFTER_MS = 250;

/** An operation's result, with why grants are paused if they are, and with what the coordinator should remember. */
export type Answer<Name extends OperationName> = ResultOf<Name> & { pause?: Pause; floor?: Floor };

/** What is built on leases reaches Redis through this. Its methods reject with a `Refusal`. */
export interface Caller {
  readonly limits: Limits;
  readonly clock: Clock;
  readonly survey: Survey;
  readonly news: News;
  call<Name extends OperationName>(namespace: string, name: Name, input: InputOf<Name>): Promise<Answer<Name>>;
  /** For an operator's questions, which take turns. Resolves with undefined if the namespace was never used. */
  read<Name extends OperationName>(
    namespace: string,
    name: Name,
    input: InputOf<Name>,
  ): Promise<Answer<Name> | undefined>;
  /** As `read`, for the small questions that applications ask. They wait for no listing. */
  lookUp: Caller["read"];
  condition(namespace: string): Promise<Condition>;
}

export function answerOf<Name extends OperationName>(
  { result, pause }: CallResult<Name>,
  limits: Limits,
): Answer<Name> {
  if (!("refused" in result)) return { ...result, pause };
  const { refused, message, limit } = result;
  if (refused === "RECOVERING")
    throw message && !pause ? new Refusal(refused, message, RETRY_AFTER_MS) : recovering(pause);
  if (refused === "STORE_FULL") throw storeFull();
  throw limit ? overLimit(limits, limit) : new Refusal(refused, message ?? "");
}
