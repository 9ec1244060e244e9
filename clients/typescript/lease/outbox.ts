import { nextTick } from "../clock.js";
import type { Link } from "../connection/link.js";
import { EMPTY_FRAME } from "../connection/stream.js";
import type { Request } from "./request.js";

/** Keeps a frame far below the size limit, and lets the coordinator start while the client is still writing. */
export const FRAME_COMMANDS = 128;

/** Gathers the acquires and releases of one turn of the event loop into frames. */
export class Outbox {
  #acquires: Request[] = [];
  #releases: number[] = [];
  #scheduled = false;

  constructor(private readonly link: Link) {}

  acquire(request: Request): void {
    this.#acquires.push(request);
    this.#schedule();
  }

  release(id: number): void {
    this.#releases.push(id);
    this.#schedule();
  }

  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    nextTick(() => this.#flush());
  }

  #flush(): void {
    const queued = this.#acquires;
    const releases = this.#releases;
    this.#acquires = [];
    this.#releases = [];
    this.#scheduled = false;
    // The next stream's open, and what follows its answer, make up for anything not sent here.
    if (!this.link.ready) return;

    const acquires: Request[] = [];
    for (const request of queued) {
      // Marked at once, since a request can be here twice.
      if (request.state !== "unsent") continue;
      request.state = "sent";
      acquires.push(request);
    }

    // Releases go first, so that a try which follows one finds the lock free.
    while (acquires.length + releases.length > 0) {
      const frameReleases = releases.splice(0, FRAME_COMMANDS);
      let [count, room] = [0, FRAME_COMMANDS - frameReleases.length];
      for (let next = acquires[0]; next && next.frameCost <= room; next = acquires[++count]) room -= next.frameCost;
      const frameAcquires = acquires.splice(0, count);
      this.link.send({ ...EMPTY_FRAME, releases: frameReleases, acquires: frameAcquires.map((each) => each.toWire()) });
    }
  }
}
