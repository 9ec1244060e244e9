import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { now } from "../history/recorder.mjs";
import { pause } from "./locks.mjs";

class DatabaseDown extends Error {}

/** The user's database is a file to which every client appends. Some seeders are slow, and some throw. */
export function sequences({ witness, recorder, random, directory, stopping }) {
  return ["sequence-0", "sequence-1"].map((name) => {
    const table = join(directory, `${name}.table`);
    appendFileSync(table, "");

    async function seed() {
      const from = now();
      const rows = readFileSync(table, "utf8").split("\n");
      const highest = rows.reduce((most, row) => Math.max(most, Number(row)), 0);
      recorder.record("seed read", { name, from, highest });
      recorder.flush();
      await pause(random.pick([0, 0, 0, 100, 100, 300, 4_000]), [stopping]);
      if (random.between(0, 4) === 0) throw new DatabaseDown();
      return highest;
    }

    const sequence = witness.client.sequence(name, { seed });
    return async () => {
      const asked = now();
      try {
        const { first, last } = await sequence.nextBlock(random.pick([1, 1, 1, 5]));
        appendFileSync(table, `${last}\n`);
        recorder.record("numbered", { name, asked, first: Number(first), last: Number(last) });
      } catch (error) {
        if (!(error instanceof DatabaseDown)) throw error;
      }
      await sleep(random.between(50, 250));
    };
  });
}
