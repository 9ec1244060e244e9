import { expect, test } from "vitest";
import { mayLast } from "../history/store-observer.mjs";
import { LATE_SIGNAL, UNSEEN_BREAK } from "./clients.mjs";
import { at, broken, calm, granted, held, lost, released, verdict } from "./planted.mjs";

const shared = { mode: "shared" };
const weighs = (weight) => ({ limit: 4, weight });
const fiveOfFour = (t) => [
  granted(10, "lax", 1, weighs(2)),
  granted(11, "b", 2, weighs(2)),
  granted(t, "c", 3, weighs(1)),
];
const saw = (t, token, value = "a") => at(t, "w", "leader", { name: "x", token, value });
const ending = (view) => [
  calm(["w"]),
  granted(21_000, "w", 9, { value: "w", last: true }),
  at(21_001, "w", "drained"),
  at(22_000, "w", "last view", { name: "x", token: view }),
];

test.each([
  ["a writer beside a reader", /P1: two/, [granted(10, "a", 1, shared), granted(20, "b", 2), held(21, "a", 1)]],
  ["a reader beside a writer", /P1: two/, [granted(10, "a", 1), granted(20, "b", 2, shared), held(21, "a", 1)]],
  [
    "a writer that follows a second reader too soon",
    /P1: two/,
    [
      granted(10, "a", 1, shared),
      granted(11, "b", 2, shared),
      released(12, "b", 2),
      granted(20, "c", 3),
      held(21, "a", 1),
    ],
  ],
  ["too much weight", /P1: over the limit/, [...fiveOfFour(20), held(21, "lax", 1), released(22, "b", 2)]],
  ["too much weight, by a late signal", /P1: late signal/, [...fiveOfFour(20), held(21, "b", 2), lost(22, "lax", 1)]],
  [
    "a set's second name held twice",
    /P1: two/,
    [granted(10, "a", 1, { name: "y" }), granted(10, "a", 1, { again: true }), granted(20, "b", 2), held(21, "a", 1)],
  ],
  [
    "a reader below an earlier writer",
    /P2: lower/,
    [granted(10, "a", 5), released(11, "a", 5), granted(20, "b", 4, { ...shared, asked: 1 })],
  ],
  ["two readers with one token", /P2: repeated/, [granted(10, "a", 5, shared), granted(20, "b", 5, shared)]],
  [
    "a reader that passes a writer",
    /P3/,
    [
      granted(30, "b", 1, { ...shared, asked: 20 }),
      released(31, "b", 1),
      granted(50, "a", 2, { asked: 5, queued: 10 }),
    ],
  ],
  ["a hold past its maximum", /maximum hold/, [granted(10, "lax", 1, { maxHoldMs: 500 }), held(4_600, "lax", 1)]],
  [
    "two leaders",
    /P1: two/,
    [granted(10, "a", 1, { value: "a" }), granted(20, "b", 2, { value: "b" }), held(21, "a", 1)],
  ],
  ["a watch that goes back", /election: w saw token 1/, [saw(10, 2), saw(11, null), saw(12, 1)]],
  [
    "a watch that shows another's value",
    /election: token 1 had/,
    [saw(9, 1, "b"), granted(10, "a", 1, { value: "a" })],
  ],
  ["a watch that ends on an old leader", /election: w's watch ended on 8/, ending(8)],
  ["a watch that ends on nobody", /election: w's watch ended on nobody/, ending(null)],
  ["a job that will not close", /progress: w could not/, [...ending(9), at(22_001, "w", "settled")]],
])("the checker catches %s", (_, pattern, events) => {
  expect(verdict(events)).toEqual({ violations: [expect.stringMatching(pattern)], excuses: {} });
});

test.each(
  [
    ["readers together", [granted(10, "a", 2, shared), granted(11, "b", 1, { ...shared, asked: 5 }), held(21, "a", 2)]],
    ["weights that fit", [...fiveOfFour(20), released(15, "b", 2), held(21, "lax", 1)]],
    ["a revocation in time", [granted(10, "lax", 1, { maxHoldMs: 500 }), held(900, "lax", 1), lost(950, "lax", 1)]],
    ["a leader that comes back", [saw(10, 2), saw(11, null), saw(12, 2), ...ending(9)]],
    [
      "an unseen break",
      [broken(100, "lax"), ...fiveOfFour(1_200), held(1_201, "lax", 1), held(1_202, "b", 2)],
      UNSEEN_BREAK,
    ],
    [
      "a paused holder",
      [...fiveOfFour(900), at(901, "lax", "stall", { from: 20 }), lost(902, "lax", 1), held(903, "b", 2)],
      LATE_SIGNAL,
    ],
  ].map(([title, events, excuse]) => [title, events, excuse ? { [excuse]: 1 } : {}]),
)("the checker passes %s", (_, events, excuses) => {
  expect(verdict(events)).toEqual({ violations: [], excuses });
});

test("only the documented keys may last", () => {
  const lasting = ["meta", "token", "memos", "jobs", "job:7:runs", "job:7:items:12"];
  const others = ["locks", "holders", "deadlines", "changes", "watched_names", "job:7:other", "handoffs"];
  expect([...lasting, ...others].filter((key) => mayLast(key, -1))).toEqual(lasting);
  expect(mayLast("handoffs", 5_000)).toBe(true);
});
