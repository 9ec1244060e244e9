import { InvalidArgumentError } from "../errors.js";
import { parse, stringify } from "./json.js";

const MOST_ITEM_BYTES = 64 * 1024;
const CHUNK_ITEMS = 1_000;
const CHUNK_BYTES = 256 * 1024;

/** An item that a run gave up on. */
export class SetAsideItem<Item> {
  /** Undefined if JavaScript cannot hold it exactly, which may be why it failed. */
  readonly item: Item | undefined;
  readonly #text: string;

  constructor(
    text: string,
    readonly error: string,
  ) {
    this.#text = text;
    try {
      this.item = parse(text) as Item;
    } catch {
      this.item = undefined;
    }
  }

  /** The item as its producer wrote it. */
  get text(): string {
    return this.#text;
  }
}

export function encodeItem(item: unknown): string {
  const text = stringify(item);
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
