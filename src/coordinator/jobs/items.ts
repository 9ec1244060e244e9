import { createHash } from "node:crypto";
import { invalid } from "../refusal.js";

const MOST_ITEMS_AT_ONCE = 10_000;
const MOST_ITEM_BYTES = 64 * 1024;

/** Throws a `Refusal`. */
export function checkItems(items: string[]): void {
  if (items.length > MOST_ITEMS_AT_ONCE) {
    throw invalid(`a call has at most ${MOST_ITEMS_AT_ONCE} items, not ${items.length}: have a producer list more`);
  }
  const long = items.find((item) => Buffer.byteLength(item) > MOST_ITEM_BYTES);
  if (long) throw invalid(`an item has at most ${MOST_ITEM_BYTES} bytes, and one has ${Buffer.byteLength(long)}`);
}

/** From the item's text and not its position, so that it holds even if the list is produced again in another order. */
export function itemKey(run: { namespace: string; job: string; runId: string }, text: string, copy: number): string {
  const scope = JSON.stringify([run.namespace, run.job, run.runId, copy]);
  return createHash("sha256").update(scope).update(text).digest("hex").slice(0, 32);
}
