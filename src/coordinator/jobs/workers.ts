import type { Caller } from "../calls.js";
import { overLimit } from "../limits.js";
import { requireShortName } from "../names.js";
import type { Claim, Failure, ItemChunk, Progress, ResultOf, WorkRequest } from "../operations.js";
import { invalid } from "../refusal.js";
import type { IdleWorkers } from "./idle-workers.js";
import { checkItems } from "./items.js";
import { Lookout } from "./lookout.js";
import { checkSpan } from "./span.js";
import { planTick } from "./tick.js";

const LONGEST_WAIT_MS = 2_000;
const LARGEST_BATCH = 1_000;
const LONGEST_ERROR = 1_000;
const NOTHING: ResultOf<"work"> = {};

type Call = { readonly cancelled: boolean };

/** Serves the calls of workers. Their asking is what moves a schedule on, so no coordinator has to lead. */
export class Workers {
  readonly #lookouts = new Map<string, Lookout>();
  #waiting = 0;

  constructor(private readonly caller: Caller) {}

  async work(namespace: string, call: Call, request: WorkRequest): Promise<Claim | undefined> {
    const { name, batchSize } = request;
    requireShortName(name);
    if (batchSize > LARGEST_BATCH) throw invalid(`a batch has at most ${LARGEST_BATCH} items, not ${batchSize}`);
    const report = request.report && trimmed(request.report);
    const lookout =
      this.#lookouts.get(namespace) ?? new Lookout(this.caller, namespace, () => this.#lookouts.delete(namespace));
    this.#lookouts.set(namespace, lookout);
    const idle = lookout.enter(name, !request.produces ? "consumes" : batchSize > 0 ? "both" : "produces");
    try {
      return await this.#serve(namespace, call, { ...request, report }, lookout, idle);
    } finally {
      lookout.leave(name);
    }
  }

  async addItems(namespace: string, chunk: ItemChunk): Promise<void> {
    requireShortName(chunk.name);
    checkItems(chunk.items);
    await this.caller.call(namespace, "addItems", { ...chunk, maxItems: this.caller.limits.itemsPerRun });
  }

  async reportProgress(namespace: string, progress: Progress): Promise<void> {
    requireShortName(progress.name);
    checkSpan("the time spent on an item", progress.elapsedMs, 0);
    await this.caller.call(namespace, "reportProgress", { ...progress, failures: cutErrors(progress.failures) });
  }

  /** There may be work, so an idle worker should look now. */
  nudge(namespace: string, name: string): void {
    this.#lookouts.get(namespace)?.nudge(name);
  }

  /** Each then learns that the coordinator is stopping. */
  stop(): void {
    for (const lookout of this.#lookouts.values()) lookout.stop();
  }

  async #serve(namespace: string, call: Call, request: WorkRequest, lookout: Lookout, idle: IdleWorkers) {
    const { name, workerToken, leaving } = request;
    const until = this.caller.clock.now() + LONGEST_WAIT_MS;
    let mustAsk = leaving || request.report !== undefined || !idle.knows(workerToken);
    for (let report = request.report; ; report = undefined, mustAsk = true) {
      const { claim, due } = mustAsk ? await this.#ask(namespace, { ...request, report }, idle) : NOTHING;
      const leftMs = until - this.caller.clock.now();
      if (!(claim || leaving || due)) {
        lookout.start();
        if (leftMs <= 0 || !(await this.#wait(idle, leftMs))) return undefined;
      }
      // Nobody would hear of a cancelled call's claim, and it would count as a failed attempt. So the turn passes on.
      if (claim || leaving || leftMs <= 0 || call.cancelled) {
        lookout.nudge(name);
        return claim;
      }
    }
  }

  async #ask(namespace: string, request: WorkRequest, idle: IdleWorkers): Promise<ResultOf<"work">> {
    const { version } = idle;
    try {
      const answer = await this.caller.call(namespace, "work", request);
      if (answer.due) await this.caller.call(namespace, "tick", planTick(request.name, answer.due));
      else if (!answer.claim) idle.note(request.workerToken, version, answer.idle);
      return answer;
    } catch (error) {
      // It may have been asking for all of them.
      idle.nudge();
      throw error;
    }
  }

  async #wait(idle: IdleWorkers, mostMs: number): Promise<boolean> {
    if (this.#waiting >= this.caller.limits.workCalls) throw overLimit(this.caller.limits, "workCalls");
    this.#waiting++;
    const turn = await idle.wait(mostMs);
    this.#waiting--;
    return turn;
  }
}

function trimmed(report: NonNullable<WorkRequest["report"]>): WorkRequest["report"] {
  return { ...report, error: report.error && cut(report.error), failures: cutErrors(report.failures) };
}

function cutErrors(failures: Failure[]): Failure[] {
  if (failures.length > LARGEST_BATCH) throw invalid(`a report has at most ${LARGEST_BATCH} failures`);
  return failures.map(({ index, error }) => ({ index, error: cut(error) }));
}

const cut = (error: string) => error.slice(0, LONGEST_ERROR).toWellFormed();
