import type { Http2Session } from "node:http2";
import type { Socket } from "node:net";
import type { Clock } from "../coordinator/clock.js";
import { Queue } from "../coordinator/queue.js";

/** A few milliseconds of work. */
const CLOSES_PER_TURN = 32;
/** While more ends keep coming, closing waits, but for no longer than this. */
const LONGEST_WAIT_MS = 500;

export interface HangUp {
  /** When the end of the connection was read, by the coordinator's clock. */
  at: number | undefined;
}

/**
 * Notes when each connection ends, and closes it afterwards.
 *
 * An end is a drop only if it is seen before a keepalive is overdue. Closing a connection costs far more than
 * reading its end, so when a crowd dies, closing each in turn would leave most of the ends unread until too late.
 */
export class HangUps {
  readonly #bySession = new WeakMap<Http2Session, HangUp>();
  readonly #unclosed = new Queue<Socket>();
  #waitingSince = 0;
  #noted = 0;

  constructor(private readonly clock: Clock) {}

  watch(session: Http2Session): void {
    const hangUp: HangUp = { at: undefined };
    const hangUps = this;
    this.#bySession.set(session, hangUp);
    // Or Node would close it at once.
    session.socket.allowHalfOpen = true;
    // `session.socket` is a proxy that refuses `destroy`, but a listener is given the socket itself.
    session.socket.on("end", function (this: Socket) {
      hangUp.at ??= hangUps.clock.now();
      hangUps.#closeLater(this);
    });
    session.socket.prependListener("error", () => {
      hangUp.at ??= this.clock.now();
    });
  }

  of(session: Http2Session): HangUp | undefined {
    return this.#bySession.get(session);
  }

  #closeLater(socket: Socket): void {
    this.#noted++;
    this.#unclosed.push(socket);
    if (this.#unclosed.length > 1) return;
    this.#waitingSince = this.clock.now();
    setImmediate(() => this.#closeSome());
  }

  #closeSome(): void {
    const crowded = this.#noted > CLOSES_PER_TURN && this.clock.now() - this.#waitingSince < LONGEST_WAIT_MS;
    this.#noted = 0;
    for (let count = 0; !crowded && count < CLOSES_PER_TURN; count++) this.#unclosed.shift()?.destroy();
    if (this.#unclosed.length > 0) setImmediate(() => this.#closeSome());
  }
}
