import fc from "fast-check";
import { expect, test } from "vitest";
import { parse, stringify } from "../../clients/typescript/jobs/json.js";

const circular = { list: [] };
circular.list.push(circular);

test.for([
  [{ ids: new Set([1]) }, "item.ids is [Set]"],
  [[{ "a b": new Map() }], 'item[0]["a b"] is Map(0)'],
  [{ n: Number.NaN }, "item.n is NaN"],
  [Number.POSITIVE_INFINITY, "item is Infinity"],
  [[1, undefined], "item[1] is undefined"],
  [Array(1), "item[0] is undefined"],
  [undefined, "item is undefined"],
  [{ at: new Date(0) }, "item.at is 1970"],
  [{ bytes: Buffer.from("a") }, "item.bytes is <Buffer"],
  [new Error("a"), "item is "],
  [new (class Order {})(), "item is Order {}"],
  [{ toJSON: () => 1 }, "item.toJSON is [Function"],
  [{ id: 1n }, "item.id is 1n"],
  [circular, "item.list[0] contains itself"],
])("an item that JSON would change is refused, with its place: %#", ([item, message]) => {
  expect(() => stringify(item)).toThrow(message);
});

test("any JSON value comes back as it was", () => {
  const withoutNegativeZero = (value) => JSON.parse(JSON.stringify(value));
  const values = fc.oneof(
    fc.jsonValue(),
    fc.double({ noNaN: true, noDefaultInfinity: true }),
    fc.bigInt().map(Number).filter(Number.isFinite),
  );
  fc.assert(
    fc.property(values.map(withoutNegativeZero), (value) => void expect(parse(stringify(value))).toEqual(value)),
    { seed: 1, numRuns: 2_000 },
  );
  const shared = { a: 1 };
  expect(stringify({ gone: undefined, twice: [shared, shared], bare: Object.create(null) })).toBe(
    '{"twice":[{"a":1},{"a":1}],"bare":{}}',
  );
});

test.for([
  [
    '{"id":1234567890123456789,"text":"1234567890123456789 \\" 1e999"}',
    { id: 1234567890123456789n, text: '1234567890123456789 " 1e999' },
  ],
  ["[9007199254740991,9007199254740992,-9007199254740993]", [2 ** 53 - 1, 2n ** 53n, -(2n ** 53n) - 1n]],
  ["[0.30000000000000004,1.50000000000000000000,0.10000000000000001,1e+300,0e999]", [0.1 + 0.2, 1.5, 0.1, 1e300, 0]],
])("numbers are read exactly: %s", ([text, value]) => {
  expect(parse(text)).toEqual(value);
});

test.for(["0.12345678901234567890123", "[1e999]", "1e-999", "12345678901234567891.0"])(
  "%s is refused, not rounded",
  (text) => {
    expect(() => parse(text)).toThrow("would be rounded");
  },
);
