import type { Duration } from "./gen/google/protobuf/duration.js";

export function toDuration(ms: number | undefined): Duration | undefined {
  if (ms === undefined) return undefined;
  return { seconds: BigInt(Math.trunc(ms / 1000)), nanos: Math.round((ms % 1000) * 1e6) };
}

/** In whole milliseconds, rounded away from zero so that a tiny duration keeps its sign. */
export function fromDuration(duration: Duration | undefined): number | undefined {
  if (duration === undefined) return undefined;
  const ms = Number(duration.seconds) * 1000 + duration.nanos / 1e6;
  return ms < 0 ? Math.floor(ms) : Math.ceil(ms);
}
