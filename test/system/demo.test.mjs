import { join } from "node:path";
import { expect, test } from "vitest";
import { Process, ROOT } from "../support/process.mjs";

test("the demo loses updates with no guard, and none with one", async () => {
  const { code, stdout, stderr } = await new Process(process.execPath, [join(ROOT, "test/demo.mjs")]).exited;
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(stdout).toMatch(/^unguarded: 9 deposits, balance 3, 6 lost\nguarded: 9 deposits, balance 9, 0 lost$/m);
  expect(stdout.match(/s {2}[AB] is refused by the guard/g)).toHaveLength(2);
});
