import { allJobs } from "../coordinator/all-jobs.js";
import type { Caller } from "../coordinator/calls.js";
import { listCommands } from "../coordinator/jobs/commands.js";
import { listClaims, listRuns, listSetAside } from "../coordinator/jobs/records.js";
import { inspectLock } from "../coordinator/lock-state.js";
import { MAX_NAME_BYTES } from "../coordinator/names.js";
import type { CommandRun, Overview } from "../coordinator/operations.js";
import { explain } from "../coordinator/recovery/pause.js";
import { invalid, Refusal } from "../coordinator/refusal.js";
import { SharedLooks } from "../coordinator/shared-looks.js";
import { concernsOf, needsLook } from "./job-concerns.js";
import { LockSearch, MOST_SHOWN } from "./lock-search.js";

const EMPTY: Overview = { leases: [], handoffs: [], lost: [], lockCount: 0, leaseCount: 0 };
const LEAST_KEPT_MS = 250;
const MOST_REQUESTS = 1_000;
const LONGEST_ITEM = 1_000;

/** As Lua does it. */
const lower = (text: string) => text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
const endedBadly = ({ running, exitStatus }: CommandRun) => !running && exitStatus !== 0;

/** Reads what one view of the page shows. docs/status-page.md has the bounds. */
export class StatusReader {
  readonly #looks: SharedLooks;
  readonly #search: LockSearch;

  constructor(private readonly caller: Caller) {
    this.#looks = new SharedLooks(caller.clock, LEAST_KEPT_MS);
    this.#search = new LockSearch(caller);
  }

  /** Rejects with a `Refusal`. */
  async read(namespace: string, query: URLSearchParams): Promise<object> {
    const { health, overview } = await this.#looks.get([namespace], () => this.#overview(namespace));
    const view = await this.#view(namespace, query, overview).catch((error) => {
      if (error instanceof Refusal && error.reason === "NOT_FOUND") return {};
      throw error;
    });
    return { ...health, ...view };
  }

  async #overview(namespace: string) {
    const found = await this.caller.read(namespace, "overview", {});
    const { full, firstLockWaitMs } = await this.caller.condition(namespace);
    const { pause, ...overview } = found ?? { ...EMPTY, pause: undefined };
    const health = {
      now: overview.now ?? Date.now(),
      used: found !== undefined,
      full,
      firstLockWaitMs: found ? 0 : firstLockWaitMs,
      recoveryMs: pause?.mostMs ?? 0,
      cause: pause && explain(pause),
    };
    return { health, overview };
  }

  async #view(namespace: string, query: URLSearchParams, overview: Overview): Promise<object> {
    const [lock, job, run, command] = ["lock", "job", "run", "command"].map((name) => query.get(name));
    if (lock) return await this.#lock(namespace, lock, overview);
    if (job && run) return await this.#run(namespace, job, run, Number(query.get("offset")));
    if (job) return await this.#job(namespace, job);
    if (command) return { runs: await listCommands(this.caller, namespace, command) };
    return await this.#home(namespace, query.get("search") ?? query.get("prefix") ?? "", overview);
  }

  async #home(namespace: string, text: string, overview: Overview) {
    if (text.length > MAX_NAME_BYTES) throw invalid(`no name is longer than ${MAX_NAME_BYTES} bytes`);
    const matches = ({ name }: { name: string }) => lower(name).includes(lower(text));
    const shortlist = <Entry extends { name: string }>(all: Entry[], troubled: (entry: Entry) => boolean) => {
      const rank = (entry: Entry) => (entry.name === text ? 0 : troubled(entry) ? 1 : 2);
      const found = all.filter(matches).sort((a, b) => rank(a) - rank(b) || (a.name < b.name ? -1 : 1));
      return { shown: found.slice(0, MOST_SHOWN), total: found.length, troubled: found.filter(troubled).length };
    };
    const commands = await this.#looks.get(
      [namespace, "commands"],
      () => listCommands(this.caller, namespace, ""),
      (runs) => 5 * runs.length,
    );
    const cycles = overview.lockCount > 0 ? (await this.caller.survey.cycles(namespace)).all : [];
    return {
      ...overview,
      ...(await this.#looks.get([namespace, "locks", text], () => this.#locks(namespace, text))),
      handoffs: overview.handoffs.filter(matches),
      lost: overview.lost.filter(matches),
      jobs: shortlist(await this.#jobs(namespace), needsLook),
      commands: shortlist(commands, endedBadly),
      cycles: cycles.filter((cycle) => cycle.some(({ lock }) => matches({ name: lock }))),
    };
  }

  async #locks(namespace: string, text: string) {
    const { names, ...search } = await this.#search.advance(namespace, text);
    const picked = await this.caller.read(namespace, "pickLocks", { text, names, most: MOST_SHOWN });
    return { locks: picked?.locks ?? [], moreAwaited: picked?.moreAwaited, search };
  }

  async #lock(namespace: string, name: string, { handoffs, lost }: Overview) {
    const found = await this.#looks.get(
      [namespace, "lock", name],
      () => inspectLock(this.caller, namespace, name, MOST_REQUESTS),
      ({ lock, queue }) => lock.holders.length + queue.length,
    );
    const isIts = (entry: { name: string }) => entry.name === name;
    return { ...found, handoffs: handoffs.filter(isIts), lost: lost.filter(isIts) };
  }

  #jobs(namespace: string) {
    const listAll = async () => {
      const jobs = await allJobs((cursor) => this.caller.read(namespace, "listJobs", { cursor }));
      return jobs.map((job) => ({ ...job, concerns: concernsOf(job) }));
    };
    return this.#looks.get([namespace, "jobs"], listAll, (jobs) => 5 * jobs.length);
  }

  #job(namespace: string, name: string) {
    return this.#looks.get([namespace, "job", name], async () => ({
      runs: await listRuns(this.caller, namespace, { name, runId: "", includeSkipped: true }),
      claims: await listClaims(this.caller, namespace, name),
      job: (await this.#jobs(namespace)).find((job) => job.name === name),
    }));
  }

  async #run(namespace: string, name: string, runId: string, offset: number) {
    if (!(Number.isInteger(offset) && offset >= 0 && offset < 2 ** 31)) throw invalid("the offset must be a count");
    const { runs, claims } = await this.#job(namespace, name);
    const { items } = await this.#looks.get([namespace, "run", name, runId, offset], () =>
      listSetAside(this.caller, namespace, { name, runId, offset }),
    );
    const cut = (text: string) => (text.length > LONGEST_ITEM ? `${text.slice(0, LONGEST_ITEM)}…` : text);
    return {
      run: runs.find(({ id }) => id === runId),
      claims: claims.filter((claim) => claim.runId === runId),
      items: items.slice(0, MOST_SHOWN).map(({ text, error }) => ({ text: cut(text), error })),
    };
  }
}
