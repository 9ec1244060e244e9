import fc from "fast-check";
import { expect, test } from "vitest";
import { Backlog } from "../../dist/src/coordinator/backlog.js";

const sender = (handle, more) => ({ handle, leaseId: `${handle}`, stream: 1, requestCount: 0, ...more });
const senders = (count, more) => Array.from({ length: count }, (_, i) => sender(i + 1, more));
const acquire = (id) => ({ type: "acquire", request: { id, name: "name", noWait: false } });
const open = () => ({ type: "open", requests: [] });
const keepAlive = { type: "keep_alive", number: 1 };

function take(backlog) {
  const batch = backlog.takeKeepAlives();
  backlog.addTo(batch);
  return batch;
}

function drain(backlog) {
  const batches = [];
  while (backlog.length > 0) batches.push(take(backlog));
  return batches;
}

test.for(["drop", "close"])("a %s never overtakes its stream's keepalive in a flood of them", (last) => {
  const backlog = new Backlog();
  const all = senders(5_000);
  for (const each of all) backlog.add(each, keepAlive);
  backlog.add(all.at(-1), { type: last });

  const own = drain(backlog)
    .flat()
    .filter(({ sender }) => sender.handle === all.length);
  expect(own.map(({ command }) => command.type)).toEqual(["keep_alive", last]);
});

test("a request waits for only a share of another stream's flood, and a keepalive for none", () => {
  const backlog = new Backlog();
  const flooder = sender(1);
  for (let id = 0; id < 10_000; id++) backlog.add(flooder, acquire(id));
  backlog.add(sender(2), acquire(1));
  backlog.add(sender(3), keepAlive);
  const batches = drain(backlog);
  const turnOf = (wanted) => batches.findIndex((batch) => batch.some(({ sender }) => sender.handle === wanted));
  expect([2, 3].map(turnOf)).toEqual([4, 0]);
});

test("50,000 keepalives take 25 round trips, and a large lease's close has a batch to itself", () => {
  const backlog = new Backlog();
  for (const each of senders(50_000)) backlog.add(each, keepAlive);
  expect(drain(backlog)).toHaveLength(25);
  for (const each of senders(3, { requestCount: 10_000 })) backlog.add(each, { type: "close" });
  expect(drain(backlog)).toHaveLength(3);
});

test("each stream's commands leave in order, and without a flood so do everyone's", () => {
  const step = fc.record({ from: fc.nat(3), count: fc.nat(700), takes: fc.boolean() });
  const property = fc.property(fc.array(step, { maxLength: 12 }), fc.boolean(), (steps, flood) => {
    const total = { size: 0 };
    const backlog = new Backlog(total);
    const all = senders(4);
    const [added, sent] = [[], []];
    for (const each of all) backlog.add(each, open());
    for (const { from, count, takes } of steps) {
      for (let i = 0; i < (flood ? count : count % 40); i++) {
        backlog.add(all[from], acquire(added.length));
        added.push(`${from + 1}:${added.length}`);
      }
      if (takes) sent.push(...take(backlog));
    }
    sent.push(...drain(backlog).flat());
    const taken = sent.map(({ sender, command }) => `${sender.handle}:${command.request?.id ?? "open"}`);
    for (const { handle } of all) {
      const own = (entries) => entries.filter((entry) => entry.startsWith(`${handle}:`));
      expect(own(taken).join()).toBe([`${handle}:open`, ...own(added)].join());
    }
    if (!flood) expect(taken.slice(4)).toEqual(added);
    expect(total.size).toBe(0);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});
