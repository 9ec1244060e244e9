import { checkKind, type Kind, kindAsJson } from "./kind.js";
import { type Limits, overLimit } from "./limits.js";
import { checkName } from "./names.js";
import { Refusal } from "./refusal.js";

export interface LockRequest {
  id: number;
  name: string;
  noWait: boolean;
  /** Of a grant that the client says it holds. */
  token?: number;
  /** Absent for one exclusive lock. */
  kind?: Kind;
}

/** A request's size in a frame, less its name. */
const REQUEST_OVERHEAD_BYTES = 32;

/** The requests that one lease has under way, held to the limits. */
export class RequestTable {
  readonly #sizes = new Map<number, number>();
  /** For each request with several names, how many beyond the first. */
  readonly #moreNames = new Map<number, number>();
  readonly #releasing = new Set<number>();
  readonly #limits: Limits;
  #bytes = 0;
  #names = 0;

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  /** Each name of a request counts. */
  get size(): number {
    return this.#names;
  }

  has(id: number): boolean {
    return this.#sizes.has(id);
  }

  /** Returns why the request was not added. Throws a `Refusal` if its id is in use. */
  add({ id, name, kind }: LockRequest): Refusal | undefined {
    if (this.#sizes.has(id)) throw new Refusal("PROTOCOL_VIOLATION", `request id ${id} is already in use`);
    const invalid = checkName(name) ?? (kind && checkKind(kind));
    if (invalid) return invalid;
    const more = kind?.also.length ?? 0;
    if (this.#names + more >= this.#limits.requestsPerLease) return overLimit(this.#limits, "requestsPerLease");
    const size =
      Buffer.byteLength(name) + (kind ? Buffer.byteLength(kindAsJson(name, kind)) : 0) + REQUEST_OVERHEAD_BYTES;
    // A resume lists every request in one frame, so a lease must never outgrow one.
    if (this.#bytes + size > this.#limits.frameBytes * 0.75) return overLimit(this.#limits, "frameBytes");
    this.#sizes.set(id, size);
    this.#bytes += size;
    this.#names += 1 + more;
    if (more > 0) this.#moreNames.set(id, more);
    return undefined;
  }

  /** Returns false if its release is already under way. */
  startRelease(id: number): boolean {
    return this.#releasing.size < this.#releasing.add(id).size;
  }

  /** A refused request whose release is under way keeps its id until that is answered too. */
  refused(id: number): void {
    if (!this.#releasing.has(id)) this.#remove(id);
  }

  /** Removes the requests whose releases began first, and returns their ids. */
  finishReleases(count: number): number[] {
    const ids = [];
    for (const id of this.#releasing) if (ids.push(id) === count) break;
    for (const id of ids) this.#remove(id);
    return ids;
  }

  #remove(id: number): void {
    this.#bytes -= this.#sizes.get(id) ?? 0;
    if (this.#sizes.delete(id)) this.#names -= 1 + (this.#moreNames.get(id) ?? 0);
    this.#moreNames.delete(id);
    this.#releasing.delete(id);
  }
}
