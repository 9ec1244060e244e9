import type { LockState } from "../operations.js";
import type { Refusal } from "../refusal.js";

export type Target = { name: string; prefix?: undefined } | { name?: undefined; prefix: string };

/** The client's end of a watch. */
export interface WatchPeer {
  send(locks: LockState[], synced: boolean): void;
  /** Resolves once the client has taken what was sent. */
  idle(): Promise<void>;
  end(refusal: Refusal): void;
}

/** One stream's view. It merges pages of the present state, each read at its own revision, with the log. */
export class Watch {
  ended = false;
  /** Redis's time when this watch was last registered there. */
  registeredAt = 0;
  /** Changes up to here are of no interest. Infinite until the watch is registered. */
  from = Number.POSITIVE_INFINITY;
  /** The revision of what was last sent, for each lock, while an older state of it could still come. */
  readonly #sentAt = new Map<string, number>();
  #lastPageAt = Number.POSITIVE_INFINITY;

  constructor(
    readonly target: Target,
    readonly peer: WatchPeer,
    private readonly onEnd: (watch: Watch) => void,
  ) {}

  page(locks: LockState[], revision: number, last: boolean): void {
    const news = locks.filter((lock) => this.#isNews(lock, revision));
    if (last) this.#lastPageAt = revision;
    if (news.length > 0 || last) this.peer.send(news, last);
  }

  changes(changes: { lock: LockState; revision: number }[]): void {
    const news = changes.filter(({ lock, revision }) => revision > this.from && this.#isNews(lock, revision));
    if (news.length > 0)
      this.peer.send(
        news.map(({ lock }) => lock),
        false,
      );
  }

  end(refusal: Refusal): void {
    if (this.ended) return;
    this.ended = true;
    this.onEnd(this);
    this.peer.end(refusal);
  }

  #isNews({ name }: LockState, revision: number): boolean {
    if (revision > this.#lastPageAt) {
      this.#sentAt.clear();
      return true;
    }
    if (revision <= (this.#sentAt.get(name) ?? -1)) return false;
    this.#sentAt.set(name, revision);
    return true;
  }
}
