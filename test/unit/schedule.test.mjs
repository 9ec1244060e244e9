import { expect, test } from "vitest";
import { checkTimeZone, Schedule } from "../../src/coordinator/jobs/schedule.ts";

const iso = (time) => time && new Date(time).toISOString().replace(/:00\.000Z$/, "");
const at = (text) => Date.parse(`${text}Z`);

function times(expression, from, count, timeZone = "UTC") {
  const schedule = new Schedule(expression, timeZone);
  const found = [at(from)];
  while (found.length <= count) found.push(schedule.after(found.at(-1)));
  return found.slice(1).map(iso);
}

function refusal(action) {
  try {
    action();
  } catch (error) {
    return `${error.reason}: ${error.message}`;
  }
}

// 2027-01-01 is a Friday.
test.for([
  ["0 0 */2 * * ?", "2027-01-01T02:00", "2027-01-01T04:00"],
  ["0 0/15 * * * ?", "2027-01-01T00:15", "2027-01-01T00:30"],
  ["  30\t2  * * 1\r\n", "2027-01-04T02:30", "2027-01-11T02:30"],
  ["0 9 * * 0", "2027-01-03T09:00", "2027-01-10T09:00"],
  ["0 9 * * 7", "2027-01-03T09:00", "2027-01-10T09:00"],
  ["0 0 9 ? * 1", "2027-01-03T09:00", "2027-01-10T09:00"],
  ["0 0 9 ? * 7", "2027-01-02T09:00", "2027-01-09T09:00"],
  ["0 0 9 ? * 2-6", "2027-01-01T09:00", "2027-01-04T09:00"],
  ["0 0 9 ? * MON-FRI", "2027-01-01T09:00", "2027-01-04T09:00"],
  ["0 0 9 ? * sun", "2027-01-03T09:00", "2027-01-10T09:00"],
  ["0 0 9 * * MON", "2027-01-04T09:00", "2027-01-11T09:00"],
  ["0 0 9 15 * ?", "2027-01-15T09:00", "2027-02-15T09:00"],
  ["0 0 9 ? * 6L", "2027-01-29T09:00", "2027-02-26T09:00"],
  ["0 0 9 ? * 6#3", "2027-01-15T09:00", "2027-02-19T09:00"],
  ["0 0 9 L * ?", "2027-01-31T09:00", "2027-02-28T09:00"],
  ["0 0 9 1 1 ? 2028", "2028-01-01T09:00", undefined],
  ["0 9 15 * 1", "2027-01-04T09:00", "2027-01-11T09:00"],
  ["@daily", "2027-01-02T00:00", "2027-01-03T00:00"],
])("%j comes due at %s and %s", ([expression, ...expected]) => {
  expect(times(expression, "2027-01-01T00:00", 2)).toEqual(expected);
});

test.for([
  ["0 0 9 * * 1", /ambiguous/],
  ["0 0 9 * * 1-5 *", /ambiguous/],
  ["0 9 ? * 2", /ambiguous/],
  ["0 0 9 ? * 0", /not valid/],
  ["61 * * * *", /not valid.*minute/],
  ["* * *", /not valid/],
  ["every day", /not valid/],
  ["2027-01-01T09:00:00", /not valid/],
  [" ", /not valid/],
])("%j is refused with its cause", ([expression, cause]) => {
  const message = refusal(() => new Schedule(expression, "UTC"));
  expect(message).toMatch(/^INVALID_ARGUMENT/);
  expect(message).toMatch(cause);
});

test("an unknown time zone is refused by name", () => {
  expect(refusal(() => checkTimeZone("Europe/Pariss"))).toMatch(/"Europe\/Pariss" is unknown/);
});

// New York's clocks go forward at 07:00 UTC on 2027-03-14, and back at 06:00 UTC on 2027-11-07.
test.for([
  ["30 2 * * *", "2027-03-13T12:00", ["2027-03-14T07:00", "2027-03-15T06:30"]],
  ["*/30 * * * *", "2027-03-14T06:10", ["2027-03-14T06:30", "2027-03-14T07:00", "2027-03-14T07:30"]],
  ["30 2 * * *", "2027-03-14T06:45", ["2027-03-14T07:00", "2027-03-15T06:30"]],
  ["30 1,2 * * *", "2027-03-14T06:00", ["2027-03-14T06:30", "2027-03-14T07:00", "2027-03-15T05:30"]],
  ["0 0 */2 * * ?", "2027-03-14T04:30", ["2027-03-14T05:00", "2027-03-14T07:00", "2027-03-14T08:00"]],
  ["30 1,2 * * *", "2027-11-07T05:00", ["2027-11-07T05:30", "2027-11-07T07:30"]],
  ["*/30 1 * * *", "2027-11-07T04:30", ["2027-11-07T05:00", "2027-11-07T05:30", "2027-11-08T06:00"]],
  ["*/30 * * * *", "2027-11-07T05:10", ["2027-11-07T05:30", "2027-11-07T06:00", "2027-11-07T06:30"]],
  ["@hourly", "2027-11-07T04:30", ["2027-11-07T05:00", "2027-11-07T06:00", "2027-11-07T07:00"]],
  ["30 1 * * *", "2027-11-06T12:00", ["2027-11-07T05:30", "2027-11-08T06:30"]],
  ["30 1 * * *", "2027-11-07T06:10", ["2027-11-08T06:30"]],
  ["0 * * * *", "2027-11-07T04:30", ["2027-11-07T05:00", "2027-11-07T06:00", "2027-11-07T07:00"]],
])("%j from %s, over a change of the clocks", ([expression, from, expected]) => {
  expect(times(expression, from, expected.length, "America/New_York")).toEqual(expected);
});

test.for([
  ["0 * * * *", "2027-01-01T00:30", "2027-01-01T03:30", "2027-01-01T03:00"],
  ["0 * * * *", "2027-01-01T00:30", "2027-01-01T01:00", "2027-01-01T01:00"],
  ["0 * * * *", "2027-01-01T01:00", "2027-01-01T01:59", undefined],
  ["* * * * * ?", "2020-01-01T00:00", "2027-01-01T00:00", "2027-01-01T00:00"],
])("the latest of %j after %s and up to %s is %s", ([expression, from, to, expected]) => {
  expect(iso(new Schedule(expression, "UTC").latestBetween(at(from), at(to)))).toBe(expected);
});
