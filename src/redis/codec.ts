// Between the coordinator's types and the script's input and reply. Nothing outside this file knows those shapes.

import { kindAsJson } from "../coordinator/kind.js";
import type { InputOf, OperationName } from "../coordinator/operations.js";
import { Refusal } from "../coordinator/refusal.js";
import type {
  Batch,
  BatchResult,
  Call,
  CallResult,
  Command,
  Phase,
  Reply,
  Standing,
  Steady,
  SteadyResult,
  StreamEvent,
} from "../coordinator/store.js";
import type { MarkerInput } from "./marker.js";
import type { Script } from "./script.js";

/**
 * The Lua module and function that does each operation. One that only `reads` changes nothing that a recovery must keep,
 * and one that is `replicated` is answered once the replicas have it.
 */
const HANDLERS: Record<OperationName, [module: string, action: string, manner?: "reads" | "replicated"]> = {
  ping: ["admin.operations", "ping", "reads"],
  listLocks: ["admin.operations", "list", "reads"],
  inspectLock: ["admin.operations", "inspect", "reads"],
  checkToken: ["admin.operations", "check", "reads"],
  revoke: ["admin.operations", "revoke"],
  overview: ["admin.overview", "overview", "reads"],
  fullness: ["admin.fullness", "check", "reads"],
  findLocks: ["admin.search", "find", "reads"],
  pickLocks: ["admin.search", "pick", "reads"],
  longWaits: ["admin.operations", "long_waits", "reads"],
  startWatch: ["watch.operations", "start_watch", "reads"],
  snapshot: ["watch.operations", "snapshot", "reads"],
  follow: ["watch.operations", "follow", "reads"],
  takeValues: ["sequences.operations", "take"],
  oncePer: ["jobs.once_per", "once_per"],
  endCommand: ["jobs.commands", "finish"],
  listCommands: ["jobs.commands", "list", "reads"],
  readTiming: ["jobs.manage", "timing", "reads"],
  defineJob: ["jobs.manage", "define"],
  trigger: ["jobs.manage", "trigger", "replicated"],
  retry: ["jobs.manage", "retry", "replicated"],
  cancel: ["jobs.manage", "cancel"],
  pauseJob: ["jobs.pause", "set", "replicated"],
  failClaim: ["jobs.oversight", "fail_claim"],
  listClaims: ["jobs.oversight", "list_claims", "reads"],
  reportProgress: ["jobs.work", "report_progress"],
  deleteJob: ["jobs.manage", "delete"],
  work: ["jobs.work", "work"],
  changedJobs: ["jobs.changes", "look", "reads"],
  tick: ["jobs.work", "tick"],
  addItems: ["jobs.work", "add_items"],
  listJobs: ["jobs.view", "list_jobs", "reads"],
  listRuns: ["jobs.view", "list_runs", "reads"],
  listSetAside: ["jobs.view", "list_set_aside", "reads"],
};

export function awaitsReplicas(name: OperationName): boolean {
  return HANDLERS[name][2] === "replicated";
}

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

/** A bigint travels as text, since Lua's JSON would round it. */
export function encodeCall<Name extends OperationName>(
  { name, input, ...known }: Call<Name>,
  facts: ServerFacts,
): string {
  const [module, action, manner] = HANDLERS[name];
  const whole = { ...input, ...known, ...facts, module, action, reads: manner === "reads" };
  return JSON.stringify(whole, (_key, value) => (typeof value === "bigint" ? `${value}` : value));
}

export function encodeMarker(input: MarkerInput, facts: ServerFacts): string {
  return JSON.stringify({ ...input, ...facts, marker: true });
}

export function encodePeek<Name extends OperationName>(name: Name, input: InputOf<Name>): string {
  const [module, action] = HANDLERS[name];
  return JSON.stringify({ ...input, module, action, peek: true });
}

/** The reply of the marker or of a peek, which says nothing of a namespace's state. */
export function decodePlain<Result>(script: Script, reply: unknown): Result {
  return fromJson(withoutError<[string]>(script, reply)[0]);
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

export function decodeCall<Name extends OperationName>(script: Script, reply: unknown): CallResult<Name> {
  const [common, json] = decode<string>(script, reply);
  return { ...common, result: fromJson(json) };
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

function decode<Result>(script: Script, reply: unknown): [Reply, Result, Steady | []] {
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
function withoutError<Values>(script: Script, reply: unknown): Values {
  if (typeof reply !== "string") return reply as Values;
  const { message, lines } = fromJson<{ message: string; lines: number[] }>(reply);
  const [place, ...callers] = lines.flatMap((line) => script.originOf(line) ?? []);
  const cause = message.replace(/^\S*user_script:\d+: /, "");
  throw new Refusal("INTERNAL", `internal error in ${place}: ${cause} (called from ${callers.join(", ")})`);
}

function fromJson<Value>(text: string): Value {
  return JSON.parse(text, (key, value) => {
    // Redis stores these as JSON, and Lua passes them on unread.
    if (key === "owner") return JSON.parse(value);
    if ((key === "changes" || key === "handoffs" || key === "lost") && Array.isArray(value)) return value.map(fromJson);
    // Lua writes an empty list as an empty object. Only a whole result is ever a true one.
    return key && value?.constructor === Object && Object.keys(value).length === 0 ? [] : value;
  });
}
