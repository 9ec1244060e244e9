// Between the coordinator's operations and the script's input and reply.

import type { InputOf, OperationName } from "../../coordinator/operations.js";
import type { Call, CallResult } from "../../coordinator/store.js";
import type { MarkerInput } from "../marker.js";
import type { Script } from "../script.js";
import { decode, fromJson, type ServerFacts, withoutError } from "./common.js";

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

export function decodeCall<Name extends OperationName>(script: Script, reply: unknown): CallResult<Name> {
  const [common, json] = decode<string>(script, reply);
  return { ...common, result: fromJson(json) };
}
