import { EventEmitter } from "node:events";
import { expect, test } from "vitest";
import { groupArrivals } from "../../src/grpc/arrivals.ts";

function listen() {
  const stage = { now: 0, served: [] };
  const listener = new EventEmitter().on("connection", (socket) => stage.served.push(socket));
  groupArrivals(listener, { now: () => stage.now });
  stage.turn = () => new Promise(setImmediate);
  stage.arrive = () => {
    const socket = new EventEmitter();
    listener.emit("connection", socket);
    return socket;
  };
  /** One connection in each turn. Resolves with how many have been served. */
  stage.crowd = async (count, turnMs = 0) => {
    for (let index = 0; index < count; index++) {
      stage.arrive();
      stage.now += turnMs;
      await stage.turn();
    }
    return stage.served.length;
  };
  return stage;
}

test("a lone connection is served at once, and so is the next after a quiet turn", async () => {
  const stage = listen();
  for (const count of [1, 2]) {
    stage.arrive();
    expect(stage.served).toHaveLength(count);
    await stage.turn();
    await stage.turn();
  }
});

test("a crowd is served in groups, and the rest when a turn brings no more", async () => {
  const stage = listen();
  expect([await stage.crowd(64), await stage.crowd(1), await stage.crowd(5)]).toEqual([1, 65, 65]);
  await stage.turn();
  expect(stage.served).toHaveLength(70);
});

test("a group does not wait to fill up when turns are long", async () => {
  expect(await listen().crowd(3, 10)).toBe(3);
});

test("a connection that breaks while it waits is left out", async () => {
  const stage = listen();
  await stage.crowd(1);
  Object.assign(stage.arrive(), { destroyed: true }).emit("error", new Error("reset"));
  await stage.turn();
  await stage.turn();
  expect(stage.served).toHaveLength(1);
});
