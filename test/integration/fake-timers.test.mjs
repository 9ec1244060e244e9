import { connect } from "tenure";
import { startServer } from "tenure/testing";
import { expect, test, vi } from "vitest";

/** As Jest does by default. Whatever is still scheduled when they are switched off is dropped. */
function withFakeTimers() {
  vi.useFakeTimers();
  const ticks = [vi.spyOn(process, "nextTick"), vi.spyOn(globalThis, "queueMicrotask")];
  for (const tick of ticks) tick.mockImplementation(() => {});
  return () => {
    for (const tick of ticks) tick.mockRestore();
    vi.useRealTimers();
  };
}

test("what was started under fake timers ends once they are off, and a held lock does not notice them", async () => {
  await using server = await startServer();
  await using client = await connect({ address: server.address });
  const held = await client.acquire("held");
  const switchOff = withFakeTimers();
  vi.advanceTimersByTime(3_600_000);
  const wasHeld = held.held;
  const started = [client.withLock("a", () => 1), client.oncePer("b", { periodMs: 60_000 })];
  for (let turn = 0; turn < 10; turn++) await null;
  switchOff();
  expect(await Promise.all(started)).toEqual([1, true]);
  expect([wasHeld, await client.withLock("a", () => 2), held.held]).toEqual([true, 2, true]);
});
