import { inspect } from "node:util";
import { InvalidArgumentError } from "../errors.js";

const MOST_ITEM_BYTES = 64 * 1024;
const CHUNK_ITEMS = 1_000;
const CHUNK_BYTES = 256 * 1024;

export function encodeItem(item: unknown): string {
  let text: string | undefined;
  try {
    text = JSON.stringify(item);
  } catch (error) {
    throw new InvalidArgumentError(`an item must be a JSON value: ${(error as Error).message}`);
  }
  if (text === undefined) throw new InvalidArgumentError(`an item must be a JSON value, not ${inspect(item)}`);
  if (Buffer.byteLength(text) <= MOST_ITEM_BYTES) return text;
  throw new InvalidArgumentError(
    `an item has at most ${MOST_ITEM_BYTES} bytes as JSON, and one has ${Buffer.byteLength(text)}`,
  );
}

/** A string is none, though it can be iterated. */
export function isList(value: unknown): value is Iterable<unknown> | AsyncIterable<unknown> {
  return typeof value === "object" && value !== null && (Symbol.iterator in value || Symbol.asyncIterator in value);
}

/** The list in pieces that each fit a call. Only one is in memory at a time. */
export async function* chunksOf(list: Iterable<unknown> | AsyncIterable<unknown>): AsyncGenerator<string[]> {
  let chunk: string[] = [];
  let bytes = 0;
  for await (const item of list) {
    const text = encodeItem(item);
    bytes += Buffer.byteLength(text);
    if (chunk.push(text) < CHUNK_ITEMS && bytes < CHUNK_BYTES) continue;
    yield chunk;
    [chunk, bytes] = [[], 0];
  }
  if (chunk.length > 0) yield chunk;
}
