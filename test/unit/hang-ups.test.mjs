import { EventEmitter } from "node:events";
import { expect, test } from "vitest";
import { HangUps } from "../../src/grpc/hang-ups.ts";
import { SteppedClock } from "./stepped-coordinator.mjs";

const turn = () => new Promise(setImmediate);

function connect(hangUps, count) {
  return Array.from({ length: count }, () => {
    const socket = Object.assign(new EventEmitter(), { destroy: () => (socket.destroyed = true) });
    const session = { socket };
    hangUps.watch(session);
    return Object.assign(socket, { hangUp: hangUps.of(session) });
  });
}

const closed = (sockets) => sockets.filter(({ destroyed }) => destroyed).length;

test.for(["end", "error"])("a connection's %s has the time at which it was read, and no other's", async (event) => {
  const clock = new SteppedClock();
  const [first, second] = connect(new HangUps(clock), 2);
  await clock.advance(10);
  first.emit(event);
  await clock.advance(10);
  expect(second.hangUp.at).toBeUndefined();
  second.emit(event);
  expect([first.hangUp.at, second.hangUp.at]).toEqual([10, 20]);
});

test("a lone connection is closed in the turn in which it ends", async () => {
  const [socket] = connect(new HangUps(new SteppedClock()), 1);
  socket.emit("end");
  await turn();
  expect(socket.destroyed).toBe(true);
});

test("a crowd is closed a few at a time, once its ends have been read", async () => {
  const sockets = connect(new HangUps(new SteppedClock()), 100);
  for (const socket of sockets) socket.emit("end");
  const counts = [];
  while (counts.at(-1) !== 100) counts.push(await turn().then(() => closed(sockets)));
  expect(counts).toEqual([0, 32, 64, 96, 100]);
});

test("ends that never stop coming put closing off for half a second at most", async () => {
  let now = 0;
  const hangUps = new HangUps({ now: () => now });
  const sockets = [];
  for (; closed(sockets) === 0; now += 100) {
    for (const socket of connect(hangUps, 50)) sockets.push(socket) && socket.emit("end");
    await turn();
  }
  expect(now - 100).toBe(500);
});
