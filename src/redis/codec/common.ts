// What every call of the script is told, and what every reply has. Nothing outside this folder knows those shapes.

import { Refusal } from "../../coordinator/refusal.js";
import type { Phase, Reply, Steady } from "../../coordinator/store.js";
import type { Script } from "../script.js";

/** What the coordinator knows of the server that it is calling. See `Primary` in primary/locator.ts. */
export interface ServerFacts {
  /** Whether it syncs every write and has no replicas, so that a restart forgets nothing. */
  durable: boolean;
  /** Of a durable one's data. `termMs` is then the age of that. */
  lineage?: string;
  replicationId: string;
  sentinelEpoch: number;
  /** For how long it has surely been the primary. */
  termMs: number;
  inDoubt: boolean;
  lateMs: number;
}

type LuaReply<Result> = [
  lastToken: number,
  epoch: number,
  now: number,
  phase: Phase,
  pause: string,
  counts: string,
  Result,
  steady: Steady | [],
];

export function decode<Result>(script: Script, reply: unknown): [Reply, Result, Steady | []] {
  const [lastToken, epoch, now, phase, pause, counts, result, steady] = withoutError<LuaReply<Result>>(script, reply);
  return [
    {
      lastToken,
      epoch,
      now,
      phase,
      pause: pause ? fromJson(pause) : undefined,
      counts: counts ? fromJson(counts) : undefined,
    },
    result,
    steady,
  ];
}

/** Throws a `Refusal` if the script met an error. */
export function withoutError<Values>(script: Script, reply: unknown): Values {
  if (typeof reply !== "string") return reply as Values;
  const { message, lines } = fromJson<{ message: string; lines: number[] }>(reply);
  const [place, ...callers] = lines.flatMap((line) => script.originOf(line) ?? []);
  const cause = message.replace(/^\S*user_script:\d+: /, "");
  throw new Refusal("INTERNAL", `internal error in ${place}: ${cause} (called from ${callers.join(", ")})`);
}

export function fromJson<Value>(text: string): Value {
  return JSON.parse(text, (key, value) => {
    // Redis stores these as JSON, and Lua passes them on unread.
    if (key === "owner") return JSON.parse(value);
    if ((key === "changes" || key === "handoffs" || key === "lost") && Array.isArray(value)) return value.map(fromJson);
    // Lua writes an empty list as an empty object. Only a whole result is ever a true one.
    return key && value?.constructor === Object && Object.keys(value).length === 0 ? [] : value;
  });
}
