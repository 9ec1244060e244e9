// On the wire a gRPC message follows a byte that says whether it is compressed, and four that give its length.

const PREFIX_BYTES = 5;
const EMPTY: Buffer = Buffer.alloc(0);

export function withPrefix(message: Uint8Array): Buffer {
  const bytes = Buffer.allocUnsafe(PREFIX_BYTES + message.length);
  bytes[0] = 0;
  bytes.writeUInt32BE(message.length, 1);
  bytes.set(message, PREFIX_BYTES);
  return bytes;
}

/** Takes a stream's bytes in any pieces, and gives whole messages. */
export class MessageBuffer {
  #bytes = EMPTY;
  #start = 0;
  #end = 0;

  /** As its prefix gives it, or 0 until that has come. */
  get nextLength(): number {
    return this.#end - this.#start < PREFIX_BYTES ? 0 : this.#bytes.readUInt32BE(this.#start + 1);
  }

  get nextIsCompressed(): boolean {
    return this.#start < this.#end && this.#bytes[this.#start] === 1;
  }

  push(chunk: Buffer): void {
    const kept = this.#end - this.#start;
    if (kept === 0) {
      this.#bytes = chunk;
      this.#start = 0;
      this.#end = chunk.length;
      return;
    }
    if (this.#end + chunk.length > this.#bytes.length) {
      // Doubling, so that a long message in tiny pieces is not copied once for each.
      const grown = Buffer.allocUnsafe(2 * kept + chunk.length);
      this.#bytes.copy(grown, 0, this.#start, this.#end);
      this.#bytes = grown;
      this.#start = 0;
      this.#end = kept;
    }
    this.#end += chunk.copy(this.#bytes, this.#end);
  }

  shift(): Buffer | undefined {
    const end = this.#start + PREFIX_BYTES + this.nextLength;
    if (end > this.#end) return undefined;
    const message = this.#bytes.subarray(this.#start + PREFIX_BYTES, end);
    this.#start = end;
    // A chunk is a view of all that its connection read at once, and would keep that alive.
    if (end === this.#end) this.clear();
    return message;
  }

  clear(): void {
    this.#bytes = EMPTY;
    this.#start = this.#end = 0;
  }
}
