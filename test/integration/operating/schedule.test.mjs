import { expect, test } from "vitest";
import { tenure } from "../../support/process.mjs";

const schedule = (...args) => tenure(["schedule", ...args]).exited;

test("tenure schedule prints the next times, in UTC and in the zone", async () => {
  const { code, stdout } = await schedule(
    "0 0 8 ? 1 2#1 2098-2099",
    "--dialect",
    "quartz",
    "--time-zone",
    "Asia/Tokyo",
  );
  expect(code).toBe(0);
  expect(stdout.split("\n")).toEqual([
    "TIME                  IN Asia/Tokyo",
    "2098-01-05T23:00:00Z  Mon 2098-01-06 08:00:00",
    "2099-01-04T23:00:00Z  Mon 2099-01-05 08:00:00",
    "",
  ]);
});

test.for([
  [["0 0 9 ? * 1-5"], 64, /^tenure: .*ambiguous/],
  [["0", "9", "README.md", "docs", "1"], 64, /shell.*quotes/],
  [["@daily", "--time-zone", "BST"], 64, /Europe\/London/],
  [["@daily", "--time-zone", ""], 64, /time zone "" is unknown/],
  [["@daily", "--dialect", "unix"], 64, /"cron", "spring" or "quartz"/],
  [["0 0 9 1 1 ? 2020"], 1, /have passed/],
])("tenure schedule %j exits with %i and the cause", async ([args, code, cause]) => {
  expect(await schedule(...args)).toMatchObject({ code, stdout: "", stderr: expect.stringMatching(cause) });
});
