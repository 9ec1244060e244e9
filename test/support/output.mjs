import { expect } from "vitest";

/** Resolves with the stdout of a `Process` that must succeed. */
export async function outputOf(process) {
  const { code, stdout, stderr } = await process.exited;
  expect(code, `${process.child.spawnargs.join(" ")}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}
