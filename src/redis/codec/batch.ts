// Between the coordinator's batches and the script's input and reply.

import { kindAsJson } from "../../coordinator/kind.js";
import type { Batch, BatchResult, Command, Standing, SteadyResult, StreamEvent } from "../../coordinator/store.js";
import type { Script } from "../script.js";
import { decode, type ServerFacts } from "./common.js";

// Lua pays for each table and is slow to print numbers. So commands are lists, and request ids are text.
type LuaCommand =
  | [type: "open", ttlMs: number, graceMs: number, owner: string, requests: unknown[]]
  | [type: "keep_alive", number: number]
  | [type: "acquire", ids: string[], names: string[], noWait: boolean, kind: string]
  | [type: "release", ids: string[]]
  | [type: "drop" | "close"];

/** Returns what a steady batch reads, and the rest. `intactMs` is the marker's answer for a namespace that may be new. */
export function encodeBatch(batch: Batch, facts: ServerFacts, intactMs?: number): string[] {
  const { commands, report, unsettled, steady, route, lastToken, clockBound } = batch;
  const { durable, lineage, sentinelEpoch } = facts;
  const streams: [handle: number, leaseId: string, stream: number, commands: LuaCommand[]][] = [];
  for (const { sender, command } of commands) {
    const last = streams.at(-1);
    if (last?.[0] === sender.handle) append(last[3], command);
    else streams.push([sender.handle, sender.leaseId, sender.stream, append([], command)]);
  }
  const leases = report?.leases.map(({ leaseId, stream, ttlMs, owner }) => [
    leaseId,
    stream,
    ttlMs,
    JSON.stringify(owner),
  ]);
  // Spelled out, since copying and spreading objects costs more than the rest of a small batch.
  const rest = {
    namespace: batch.namespace,
    member: batch.member,
    label: batch.label,
    seat: batch.seat,
    maxTtlMs: batch.maxTtlMs,
    epoch: batch.epoch,
    markEpoch: batch.markEpoch,
    markCounter: batch.markCounter,
    seenAt: batch.seenAt,
    viewUntil: batch.viewUntil,
    maxLeases: batch.maxLeases,
    maxWaiters: batch.maxWaiters,
    sweep: batch.sweep,
    used: batch.used,
    unused: batch.unused,
    rosterVersion: batch.rosterVersion,
    step: batch.step,
    invite: batch.invite,
    report: report && { ...report, leases },
    unsettled: unsettled?.map(({ leaseId, stream }) => [leaseId, stream]),
    replicationId: facts.replicationId,
    termMs: facts.termMs,
    inDoubt: facts.inDoubt,
    lateMs: facts.lateMs,
    intactMs,
  };
  const first = { steady, route, lastToken, clockBound, durable, lineage, sentinelEpoch, streams };
  return [JSON.stringify(first), JSON.stringify(rest)];
}

/** Neighbours of one type become one command. */
function append(list: LuaCommand[], command: Command): LuaCommand[] {
  const last = list.at(-1);
  if (command.type === "acquire") {
    const { id, name, noWait } = command.request;
    const kind = kindAsJson(name, command.request.kind);
    if (last?.[0] === "acquire" && last[3] === noWait && last[4] === kind) {
      last[1].push(`${id}`);
      last[2].push(name);
    } else list.push(["acquire", [`${id}`], [name], noWait, kind]);
  } else if (command.type === "release") {
    if (last?.[0] === "release") last[1].push(`${command.id}`);
    else list.push(["release", [`${command.id}`]]);
  } else if (command.type === "open") {
    const requests = command.requests.map(({ id, name, noWait, token, kind }) => {
      return [`${id}`, name, noWait && !token, token ?? 0, kindAsJson(name, kind)];
    });
    list.push(["open", command.ttlMs, command.graceMs, JSON.stringify(command.owner), requests]);
  } else list.push(command.type === "keep_alive" ? ["keep_alive", command.number] : [command.type]);
  return list;
}

type LuaStanding = [
  seenAt: number,
  viewUntil: number,
  version: number,
  leftTtlMs: number,
  leftAgoMs: number,
  unusedMs: number,
  members: string,
];
type LuaBatch = [
  applied: number,
  nextSweepMs: number,
  ttlValues: number,
  outcome: string,
  cause: string,
  standing: LuaStanding | [],
  settled: number[],
  events: unknown[],
];

type LuaSteady = [lastToken: number, now: number, events: unknown[]];
const STEADY_LENGTH: LuaSteady["length"] = 3;

export function decodeBatch(script: Script, reply: unknown, server: string): BatchResult | SteadyResult {
  if (Array.isArray(reply) && reply.length === STEADY_LENGTH) return toSteadyResult(reply as LuaSteady);
  const [common, batch, steady] = decode<LuaBatch>(script, reply);
  const [applied, nextSweepMs, ttlValues, outcome, cause, standing, settled, events] = batch;
  return Object.assign(common, {
    server,
    applied: applied === 1,
    nextSweepMs,
    hasTtlValues: ttlValues === 1,
    outcome,
    cause,
    standing: standing.length === 0 ? undefined : toStanding(standing),
    settled,
    steady: steady.length === 0 ? undefined : steady,
    events: toEvents(events),
  });
}

function toSteadyResult([lastToken, now, events]: LuaSteady): SteadyResult {
  return { phase: "steady", lastToken, now, events: toEvents(events) };
}

function toEvents(flat: unknown[]): StreamEvent[] {
  const events: StreamEvent[] = [];
  for (let i = 0; i < flat.length; i += 4) {
    const [type, handle, id, value] = [flat[i], flat[i + 1], flat[i + 2], flat[i + 3]] as [
      string,
      number,
      number,
      number,
    ];
    if (type !== "granted_next") events.push(toEvent(type as StreamEvent["type"], handle, id, value));
    else {
      // That many more, each with the next id and the next token.
      const [lastId, token] = [flat[i - 2] as number, flat[i - 1] as number];
      for (let n = 1; n <= value; n++) events.push({ type: "granted", handle, id: lastId + n, token: token + n });
    }
  }
  return events;
}

function toStanding([seenAt, viewUntil, version, leftTtlMs, leftAgoMs, unusedMs, members]: LuaStanding): Standing {
  return {
    seenAt,
    viewUntil,
    version,
    leftTtlMs,
    leftAgoMs,
    unusedMs,
    members: members ? JSON.parse(members) : undefined,
  };
}

function toEvent(type: StreamEvent["type"], handle: number, id: number, value: number): StreamEvent {
  switch (type) {
    case "granted":
      return { type, handle, id, token: value };
    case "released":
      return { type, handle, count: value };
    case "renewed":
      return { type, handle, number: id };
    case "queued":
      return { type, handle, id, position: value };
    case "revoked":
      return { type, handle, id, byMaxHold: value === 1 };
    case "other_limit":
      return { type, handle, id, limit: value };
    default:
      return { type, handle, id };
  }
}
