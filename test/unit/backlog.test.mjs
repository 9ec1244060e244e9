import { expect, test } from "vitest";
import { Backlog } from "../../dist/src/coordinator/backlog.js";

test.for(["drop", "close"])("a %s never overtakes its stream's keepalive in a flood of them", (last) => {
  const backlog = new Backlog();
  const senders = Array.from({ length: 5_000 }, (_, i) => ({
    handle: i + 1,
    leaseId: `${i}`,
    stream: 1,
    requestCount: 0,
  }));
  for (const sender of senders) backlog.add(sender, ["keep_alive", 1]);
  backlog.add(senders.at(-1), [last]);

  const runs = [];
  while (backlog.length > 0) runs.push(...backlog.take());
  const own = runs.filter(([handle]) => handle === senders.length);
  expect(JSON.stringify(own).match(/keep_alive|drop|close/g)).toEqual(["keep_alive", last]);
});
