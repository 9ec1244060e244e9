import { fromDuration } from "../../proto/typescript/duration.js";
import type { SequenceServiceServer } from "../../proto/typescript/gen/tenure/v1/sequence.js";
import { takeValues } from "../coordinator/sequences/next.js";
import { type CallContext, unary } from "./call.js";

export function sequenceService(context: CallContext): SequenceServiceServer {
  return {
    next: unary(context, ({ name, count, idle, seed, block }, namespace) =>
      takeValues(context.coordinator, namespace, {
        name,
        count: count || 1,
        idleMs: fromDuration(idle),
        seed,
        block: block || count > 1,
      }),
    ),
  };
}
