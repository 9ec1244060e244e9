import type { Clock } from "./clock.js";

/** Lets all open pages and scrapers share one look at Redis, so that its load does not grow with their number. */
export class SharedLooks {
  readonly #answers = new Map<string, Promise<unknown>>();

  constructor(
    private readonly clock: Clock,
    private readonly keptMs: number,
  ) {}

  /** `extraMs` keeps an answer that was costly for longer. A failure is not kept. */
  get<Answer>(about: unknown[], look: () => Promise<Answer>, extraMs = (_answer: Answer) => 0): Promise<Answer> {
    const key = JSON.stringify(about);
    const known = this.#answers.get(key);
    if (known) return known as Promise<Answer>;
    const answer = look();
    const forget = () => this.#answers.delete(key);
    this.#answers.set(key, answer);
    answer.then((value) => this.clock.after(this.keptMs + extraMs(value), forget), forget);
    return answer;
  }
}
