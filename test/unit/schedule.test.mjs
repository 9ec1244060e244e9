import fc from "fast-check";
import { expect, test } from "vitest";
import { Schedule } from "../../src/coordinator/jobs/schedule.ts";
import { checkTimeZone } from "../../src/coordinator/jobs/time-zone.ts";
import { changeTiming, doubtAbout, scheduleOf } from "../../src/coordinator/jobs/timing.ts";
import { expressions, timesOf } from "../support/cron.mjs";

const iso = (time) => time && new Date(time).toISOString().replace(/:00\.000Z$/, "");
const at = (text) => Date.parse(`${text}Z`);
const define = (schedule, more) => changeTiming(undefined, { schedule, ...more });

function times(expression, from, count, timeZone, dialect) {
  return timesOf(scheduleOf(define(expression, { timeZone, dialect })), at(from), count).map(iso);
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
  ["0 0 9 ? * 0", "2027-01-03T09:00", "2027-01-10T09:00"],
  ["0 0 9 ? * 2-6 *", "2027-01-01T09:00", "2027-01-04T09:00"],
  ["0 0 9 ? * MON-FRI", "2027-01-01T09:00", "2027-01-04T09:00"],
  ["0 0 9 ? * sun", "2027-01-03T09:00", "2027-01-10T09:00"],
  ["0 0 9 * * MON", "2027-01-04T09:00", "2027-01-11T09:00"],
  ["0 0 9 15 * ?", "2027-01-15T09:00", "2027-02-15T09:00"],
  ["0 0 9 ? * FRIL", "2027-01-29T09:00", "2027-02-26T09:00"],
  ["0 0 9 ? * FRI#3", "2027-01-15T09:00", "2027-02-19T09:00"],
  ["0 0 9 L * ?", "2027-01-31T09:00", "2027-02-28T09:00"],
  ["0 0 9 1 1 ? 2028", "2028-01-01T09:00"],
  ["0 9 15 * 1", "2027-01-04T09:00", "2027-01-11T09:00"],
  ["@daily", "2027-01-02T00:00", "2027-01-03T00:00"],
  ["@Weekly", "2027-01-03T00:00", "2027-01-10T00:00"],
  ["0 0 9 L-2 * ?", "2027-01-29T09:00", "2027-02-26T09:00"],
  ["0 0 9 LW * ?", "2027-01-29T09:00", "2027-02-26T09:00"],
  ["0 0 23-1 * * ?", "2027-01-01T01:00", "2027-01-01T23:00"],
  ["0 0 9 1 DEC-JAN ?", "2027-01-01T09:00", "2027-12-01T09:00"],
  ["0 0 9 ? * L", "2027-01-02T09:00", "2027-01-09T09:00"],
  ["0 9 L * *", "2027-01-31T09:00", "2027-02-28T09:00"],
  ["0/20 * * * *", "2027-01-01T00:20", "2027-01-01T00:40"],
  ["0 0 29 2 *", "2028-02-29T00:00", "2032-02-29T00:00"],
  ["0 18 ? * MON-FRI *", "2027-01-01T18:00", "2027-01-04T18:00"],
  ["cron(0 10 * * ? *)", "2027-01-01T10:00", "2027-01-02T10:00"],
  ["\ufeff0\u00a09 * * *\r", "2027-01-01T09:00", "2027-01-02T09:00"],
  ["CRON_TZ=Asia/Tokyo 0 10 * * *", "2027-01-01T01:00", "2027-01-02T01:00"],
  ['TZ="Asia/Tokyo"\r\n@daily', "2027-01-01T15:00", "2027-01-02T15:00"],
])("%j comes due at %s and %s", ([expression, ...expected]) => {
  expect(times(expression, "2027-01-01T00:00", 2)).toEqual(expected);
});

test.for([
  ["quartz", "0 0 9 ? * 1", "2027-01-03T09:00", "2027-01-10T09:00"],
  ["quartz", "0 0 9 ? * 7", "2027-01-02T09:00", "2027-01-09T09:00"],
  ["quartz", "0 0 9 ? * 2-6", "2027-01-01T09:00", "2027-01-04T09:00"],
  ["quartz", "0 0 9 ? * 6L", "2027-01-29T09:00", "2027-02-26T09:00"],
  ["quartz", "0 0 9 ? * 6#3", "2027-01-15T09:00", "2027-02-19T09:00"],
  ["quartz", "0 0 9 31W * ?", "2027-01-29T09:00", "2027-03-31T09:00"],
  ["quartz", "0 0 9,10 3W * ?", "2027-01-04T09:00", "2027-01-04T10:00"],
  ["quartz", "0 0 9 2W,20W * ?", "2027-01-01T09:00", "2027-01-20T09:00"],
  ["spring", "0 0 9 31W * ?", "2027-03-31T09:00", "2027-05-31T09:00"],
  ["spring", "0 0 8 1-7 * SAT", "2027-01-02T08:00", "2027-02-06T08:00"],
  ["spring", "0 0 9 ? * 1-5", "2027-01-01T09:00", "2027-01-04T09:00"],
  ["spring", "@monthly", "2027-02-01T00:00", "2027-03-01T00:00"],
  ["cron", "0 9 */2 * 1", "2027-01-11T09:00", "2027-01-25T09:00"],
  ["cron", "0 9 1-31/2 * 1", "2027-01-01T09:00", "2027-01-03T09:00"],
  ["cron", "0 9 1-7 * */7", "2027-01-03T09:00", "2027-02-07T09:00"],
  ["cron", "0 9 * * sat-sun", "2027-01-02T09:00", "2027-01-03T09:00"],
  ["cron", "*/90 * * * *", "2027-01-01T01:00", "2027-01-01T02:00"],
])("in %s, %j comes due at %s and %s", ([dialect, expression, ...expected]) => {
  expect(times(expression, "2027-01-01T00:00", 2, "UTC", dialect)).toEqual(expected);
});

test.for([
  ["0 0 9 * * 1", /ambiguous.*on Monday.*on Sunday.*names/],
  ["0 0 9 * * 1-5 *", /ambiguous/],
  ["0 9 ? * 2", /ambiguous/],
  ["0 0 9 ? * 1-5", /ambiguous.*Spring.*Monday to Friday.*Quartz.*Sunday to Thursday.*"spring" or "quartz"/],
  ["0 15 10 ? * 6L", /ambiguous.*last Saturday.*last Friday/],
  ["0 0 9 ? * 2#1,6L", /ambiguous/],
  ["0 0 8 1-7 * SAT", /ambiguous.*only if it is Saturday.*and also Saturday.*"spring"/],
  ["0 10 * * ? *", /ambiguous.*AWS.*at 10:00 every day.*every hour.*"cron\(0 10 \* \* \? \*\)"/],
  ["0 0 */2 * 1", /ambiguous.*dialect to "cron"$/],
  ["*/90 * * * *", /step longer than its field/],
  ["0 0 9 ? * 0", /not valid for Quartz.*weekday "0".*valid for Spring/, { dialect: "quartz" }],
  ["0 0 9 * * *", /exactly one .* must be \?/, { dialect: "quartz" }],
  ["0 9 * * *", /needs 6 fields, not 5.*valid for cron/, { dialect: "spring" }],
  ["0 0 22-2 * * ?", /backwards.*valid for Quartz/, { dialect: "spring" }],
  ["0/5 * * * *", /such as 0-59\/5/, { dialect: "cron" }],
  ["0 9 * * *", /dialect "unix" is unknown/, { dialect: "unix" }],
  ["cron(0 10 * * ? *)", /takes no dialect/, { dialect: "cron" }],
  [undefined, /give one with it/, { dialect: "cron" }],
  ["0 9 * * *", /both give a schedule and clear it/, { clearSchedule: true }],
  ["TZ=Asia/Tokyo 0 9 * * *", /conflicts with "UTC"/, { timeZone: "UTC" }],
  ["CRON_TZ=BST 0 9 * * *", /"BST" is an abbreviation/],
  ["61 * * * *", /not valid.*minute/],
  ["* * *", /not valid.*not 3/],
  ["every day", /not valid/],
  ["2027-01-01T09:00:00", /not valid/],
  [" ", /not valid/],
  ["0 0 30 2 *", /never comes due/],
  ["0 3 * * * /opt/backup.sh --all", /"\/opt\/backup.sh --all" follows its fields/],
  ["@daily root backup", /"root backup" follows its fields/],
  ["0 9 * * 1\u20135", /U\+2013/],
  ["0 9 * * *\u200b", /U\+200B/],
  ["@reboot", /no boot/],
  ["@every 5m", /not an interval/],
  ["rate(5 minutes)", /not an interval/],
  ["@often", /the macros are/],
  ["H * * * *", /random/],
])("%j is refused with its cause", ([expression, cause, more]) => {
  const message = refusal(() => define(expression, more));
  expect(message).toMatch(/^INVALID_ARGUMENT/);
  expect(message).toMatch(cause);
});

test("any text is read or refused, in a message that fits gRPC's trailers", () => {
  const unit = fc.constantFrom(..."0123456789**??,,--//#LW@()  é", "MON", "JAN");
  const text = fc.array(fc.string({ unit, minLength: 1, maxLength: 3 }), { minLength: 5, maxLength: 7 });
  for (const fields of [...fc.sample(text, { seed: 1, numRuns: 1_000 }), ["é".repeat(999)]]) {
    for (const dialect of [undefined, "cron", "spring", "quartz"]) {
      const message = refusal(() => define(fields.join(" "), { dialect })) ?? "INVALID_ARGUMENT";
      expect(message, fields.join(" ")).toMatch(/^INVALID_ARGUMENT/);
      expect(encodeURI(message).length).toBeLessThan(4_000);
    }
  }
});

test.for([
  ["Europe/Pariss", /"Europe\/Pariss" is unknown/],
  ["BST", /Europe\/London/],
  ["ist", /Asia\/Kolkata/],
  ["CST", /America\/Chicago/],
  ["EST", /America\/New_York/],
  ["PDT", /America\/Los_Angeles/],
  ["SST", /abbreviation/],
  ["Etc/GMT+5", /means UTC-5/],
  ["GMT+2", /offset/],
  ["+05:30", /offset/],
])("the time zone %s is refused with its cause", ([zone, cause]) => {
  expect(refusal(() => checkTimeZone(zone))).toMatch(cause);
});

test("IANA's names are accepted", () => {
  const older = ["UTC", "Etc/UTC", "GMT", "Etc/GMT+0", "CET", "Asia/Kolkata", "US/Eastern", "Japan", "EST5EDT"];
  const zones = [...Intl.supportedValuesOf("timeZone"), ...older];
  expect(zones.filter((zone) => refusal(() => checkTimeZone(zone)))).toEqual([]);
});

test("an expression that is accepted with no dialect has the times that it had before dialects", () => {
  let compared = 0;
  for (const schedule of ["cron", "spring", "quartz"].flatMap((dialect) => expressions(dialect, 200))) {
    const unmarked = { schedule, timeZone: "UTC" };
    if (doubtAbout(unmarked) || refusal(() => define(schedule)) || refusal(() => scheduleOf(unmarked))) continue;
    const from = at("2027-01-01T00:00") + compared++ * 123_456_789;
    expect(timesOf(scheduleOf(define(schedule)), from, 5), schedule).toEqual(timesOf(scheduleOf(unmarked), from, 5));
  }
  expect(compared).toBeGreaterThan(150);
});

test.for([
  ["America/New_York", "2027-03-14T07:00", "2027-11-07T06:00"],
  ["America/Santiago", "2027-04-04T03:00", "2027-09-05T04:00"],
  ["Australia/Lord_Howe", "2027-04-03T15:00", "2027-10-02T15:30"],
])("the clocks change in %s for a schedule as they did before dialects", ([timeZone, ...changes]) => {
  const schedules = ["*/20 * * * *", "15 * * * *", "45 * * * *", "15 * * * SAT", "15 * * * SUN", "15 0-3,23 * * *"];
  for (const schedule of schedules) {
    for (const from of changes.flatMap((change) => [-100, -10, 10].map((minutes) => at(change) + minutes * 60_000))) {
      const [now, before] = [define(schedule, { timeZone }), { schedule, timeZone }].map((timing) =>
        timesOf(scheduleOf(timing), from, 6).map(iso),
      );
      expect(now, `${schedule} from ${iso(from)}`).toEqual(before);
    }
  }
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
