import {
  LockServiceService,
  type WatchRequest,
  type WatchResponse,
} from "../../proto/typescript/gen/tenure/v1/lock.js";
import { onAbort, unlessAborted } from "./abort.js";
import { type LockInfo, toLockInfo } from "./admin.js";
import { checkKeys, checkName, checkSignal, checkText, checkType } from "./checks.js";
import { clearTimeout, setTimeout } from "./clock.js";
import type { Calls } from "./connection/calls.js";
import { errorFromStatus, unreachable } from "./connection/endpoints.js";
import { LimitExceededError, type TenureError, UnavailableError } from "./errors.js";

/** A coordinator sends something every 2 s. */
const SILENCE_MS = 5_000;

/** One lock's name, or every lock whose name starts with `prefix`. */
export type WatchTarget = string | { prefix: string };

export interface WatchOptions {
  /** Ends the watch, by raising its reason. */
  signal?: AbortSignal;
  /** Called when the watch loses touch. It goes on trying, and then reports what is different. */
  onInterrupted?(error: TenureError): void;
}

export async function* watch(calls: Calls, target: WatchTarget, options: WatchOptions): AsyncGenerator<LockInfo> {
  const request = toRequest(target);
  checkKeys(options, ["signal", "onInterrupted"]);
  checkSignal(options.signal);
  checkType("onInterrupted", options.onInterrupted, "function");
  calls.closed.throwIfAborted();
  const known = new Known(request.name);
  for (let failures = 0; !calls.closed.aborted; failures++) {
    let synced = false;
    try {
      if (failures > 0) await calls.backOff(failures - 1, options.signal);
      known.doubtAll();
      for await (const frame of frames(calls, request, options.signal)) {
        yield* frame.locks.map(toLockInfo).filter((lock) => known.update(lock));
        if (!frame.synced) continue;
        [synced, failures] = [true, 0];
        yield* known.unconfirmed().filter((lock) => known.update(lock));
      }
    } catch (error) {
      if (calls.closed.aborted) return;
      options.signal?.throwIfAborted();
      // A reader that fell too far behind is cut off by a limit, and can start again.
      if (!(error instanceof UnavailableError || (synced && error instanceof LimitExceededError))) throw error;
      options.onInterrupted?.(error);
    }
  }
}

function toRequest(target: WatchTarget): WatchRequest {
  if (typeof target === "object") {
    checkKeys(target, ["prefix"]);
    checkText("a prefix", target.prefix, 0, 512);
    return { prefix: target.prefix };
  }
  checkName(target);
  return { name: target };
}

/** One `Watch` call. It never ends but by an error. */
async function* frames(calls: Calls, request: WatchRequest, signal?: AbortSignal): AsyncGenerator<WatchResponse> {
  signal?.throwIfAborted();
  const { endpoints } = calls;
  const lookup = endpoints.lookUpForShared();
  if (lookup) await unlessAborted([calls.closed, signal], lookup);
  const endpoint = endpoints.shared();
  const { path, requestSerialize, responseDeserialize } = LockServiceService.watch;
  const call = endpoint.channel.makeServerStreamRequest(
    path,
    requestSerialize,
    responseDeserialize,
    request,
    endpoints.metadata,
  );
  // Cancelling raises one, when nobody may be reading any more.
  call.on("error", () => {});
  const stops = [calls.closed, signal].map((each) => each && onAbort(each, () => call.cancel()));
  let failure: TenureError | undefined;
  const giveUp = () => {
    failure = unreachable(endpoint.address, `no answer in ${SILENCE_MS} ms`);
    call.cancel();
  };
  let timer = setTimeout(giveUp, SILENCE_MS);
  try {
    for await (const frame of call) {
      clearTimeout(timer);
      yield frame;
      timer = setTimeout(giveUp, SILENCE_MS);
    }
  } catch (error) {
    failure ??= errorFromStatus(endpoint, error as Parameters<typeof errorFromStatus>[1]);
  } finally {
    clearTimeout(timer);
    for (const stop of stops) stop?.();
    call.cancel();
  }
  failure ??= unreachable(endpoint.address, "the watch ended");
  const ownWish = signal?.aborted || failure.reason === "RECOVERING" || !(failure instanceof UnavailableError);
  if (!ownWish) endpoints.discard(endpoint);
  throw failure;
}

/** What the caller has been told, so that a new stream reports only what is different. */
class Known {
  readonly #states = new Map<string, string>();
  #doubted = new Set<string>();

  /** A watch of one name starts with its state even if it is free. */
  constructor(name: string | undefined) {
    if (name !== undefined) this.#states.set(name, "unknown");
  }

  doubtAll(): void {
    this.#doubted = new Set(this.#states.keys());
  }

  /** Returns whether it is news. */
  update({ name, holders, holderCount, waiters }: LockInfo): boolean {
    const before = this.#states.get(name);
    const grants = holders.map(({ token, revoked }) => `${token}${revoked ? "!" : ""}`);
    const state = holderCount + waiters > 0 ? `${holderCount} ${waiters} ${grants}` : undefined;
    this.#doubted.delete(name);
    if (state) this.#states.set(name, state);
    else this.#states.delete(name);
    return state !== before;
  }

  /** Those that the new stream has not mentioned, and so are free. */
  unconfirmed(): LockInfo[] {
    return [...this.#doubted].map((name) => ({ name, holders: [], holderCount: 0, waiters: 0, limit: 0 }));
  }
}
