import type { Caller } from "../calls.js";
import { overLimit } from "../limits.js";
import { requireShortName } from "../names.js";
import { invalid } from "../refusal.js";
import type { LuaList } from "../store.js";
import { checkItems } from "./items.js";
import { scheduleOf, type Timing } from "./timing.js";
import { WaitingRoom } from "./waiting-room.js";

const LONGEST_WAIT_MS = 2_000;
const LARGEST_BATCH = 1_000;
const LONGEST_ERROR = 1_000;
/** Workers take turns only with their like, since a consumer's look finds nothing for a producer. */
const ROLES = ["produces", "consumes", "both"] as const;

/** Tokens are text here, since Lua's JSON would round them. */
export interface Request {
  name: string;
  worker: string;
  produces: boolean;
  batchSize: number;
  leaving: boolean;
  report?: { token: string; count: number; error?: string; failures: { index: number; error: string }[] };
}

export interface Claim {
  token: string;
  runId: string;
  scheduledAt?: number;
  key?: string;
  produces?: boolean;
  /** The failed attempts to produce the run. */
  attempts: number;
  /** `copy` counts the run's equal items, from 1. */
  entries: LuaList<[text: string, failedAttempts: number, copy: number]>;
}

/** A scheduled time has come. No time up to `floor` may run: Redis could have forgotten that it did. */
interface Due extends Timing {
  catchUpMs?: number;
  nextAt: number;
  floor: number;
  now: number;
}

/** Serves the calls of workers. Their asking is what moves a schedule on, so no coordinator has to lead. */
export class Workers {
  readonly #rooms = new Map<string, WaitingRoom>();
  #waiting = 0;

  constructor(private readonly caller: Caller) {}

  async work(namespace: string, call: { readonly cancelled: boolean }, request: Request): Promise<Claim | undefined> {
    const { name, batchSize, leaving } = request;
    requireShortName(name);
    if (batchSize > LARGEST_BATCH) throw invalid(`a batch has at most ${LARGEST_BATCH} items, not ${batchSize}`);
    const role = !request.produces ? "consumes" : batchSize > 0 ? "both" : "produces";
    const until = performance.now() + LONGEST_WAIT_MS;
    for (let report = request.report && trimmed(request.report); ; report = undefined) {
      const operation = { operation: "work", ...request, report };
      type Reply = { claim?: Claim; due?: Due; dueInMs?: number };
      const { claim, due, dueInMs } = await this.caller.call<Reply>(namespace, "jobs", operation);
      if (claim || leaving) {
        this.nudge(namespace, name);
        return claim;
      }
      if (due) await this.#tick(namespace, name, due);
      const leftMs = until - performance.now();
      if (leftMs <= 0 || !(due || (await this.#wait(`${role}/${namespace}/${name}`, leftMs, dueInMs))))
        return undefined;
      if (!call.cancelled) continue;
      // Nobody would hear of a claim, and it would count as a failed attempt. So the turn passes on.
      this.nudge(namespace, name);
      return undefined;
    }
  }

  async addItems(
    namespace: string,
    list: { name: string; worker: string; claim: string; offset: number; items: string[] },
  ) {
    requireShortName(list.name);
    checkItems(list.items);
    await this.caller.call(namespace, "jobs", {
      operation: "add_items",
      ...list,
      maxItems: this.caller.limits.itemsPerRun,
    });
  }

  /** There may be work, so an idle worker should look now. */
  nudge(namespace: string, name: string): void {
    for (const role of ROLES) this.#rooms.get(`${role}/${namespace}/${name}`)?.wakeOne();
  }

  /** Each then learns that the coordinator is stopping. */
  stop(): void {
    for (const room of this.#rooms.values()) room.wakeAll();
  }

  async #wait(key: string, mostMs: number, dueInMs: number | undefined): Promise<boolean> {
    if (this.#waiting >= this.caller.limits.workCalls) throw overLimit(this.caller.limits, "workCalls");
    const room = this.#rooms.get(key) ?? new WaitingRoom(() => this.#rooms.delete(key));
    this.#rooms.set(key, room);
    this.#waiting++;
    const turn = await room.wait(mostMs, dueInMs);
    this.#waiting--;
    return turn;
  }

  /** Of the times that have passed, only the latest runs. */
  async #tick(namespace: string, name: string, due: Due): Promise<void> {
    const { now, nextAt, floor, catchUpMs = now } = due;
    const schedule = scheduleOf(due);
    const scheduledAt = schedule?.latestBetween(Math.max(nextAt - 1, floor, now - catchUpMs), now);
    const runId = scheduledAt && `at:${new Date(scheduledAt).toISOString().replace(".000", "")}`;
    const tick = { name, due, scheduledAt, runId, nextAt: schedule?.after(now) };
    await this.caller.call(namespace, "jobs", { operation: "tick", ...tick });
  }
}

function trimmed(report: NonNullable<Request["report"]>): Request["report"] {
  if (report.failures.length > LARGEST_BATCH) throw invalid(`a report has at most ${LARGEST_BATCH} failures`);
  const cut = (error: string) => error.slice(0, LONGEST_ERROR).toWellFormed();
  const failures = report.failures.map(({ index, error }) => ({ index, error: cut(error) }));
  return { ...report, error: report.error === undefined ? undefined : cut(report.error), failures };
}
