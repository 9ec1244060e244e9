// Just enough HTTP/2 to carry small gRPC messages. Node's own client would need most of a core for a large swarm.
import { connect } from "node:net";

const [DATA, HEADERS, RESET, SETTINGS, PING, WINDOW_UPDATE] = [0, 1, 3, 4, 6, 8];
const [END_STREAM, ACK, END_HEADERS] = [1, 1, 4];
const FRAME_HEADER_BYTES = 9;
const FIRST_WINDOW = 65_535;
const LARGEST_WINDOW = 2 ** 31 - 1;

function uint32(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

/** Each is a literal of under 127 bytes, so there is no table to keep. */
function encodeHeaders(headers) {
  const text = (value) => String.fromCharCode(value.length) + value;
  const fields = Object.entries(headers).map(([name, value]) => `\0${text(name)}${text(value)}`);
  return Buffer.from(fields.join(""), "latin1");
}

/** A message must fit in one frame of 16 KiB. Only the connection's window is heeded: a stream's is never used up. */
export class BareConnection {
  #socket;
  #headers;
  #listeners = new Map();
  #nextId = 1;
  #window = FIRST_WINDOW;
  #unsent = [];
  #flushing = false;
  #unread = Buffer.alloc(0);

  constructor(address, headers) {
    const [host, port] = address.split(":");
    this.#headers = encodeHeaders({ ":method": "POST", ":scheme": "http", ":authority": address, ...headers });
    this.#socket = connect({ host, port, noDelay: true })
      .on("data", (chunk) => this.#read(chunk))
      .on("error", () => {})
      .on("close", () => this.#listeners.forEach((_, id) => void this.#end(id)));
    this.#socket.write("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
    this.#queue(SETTINGS, 0, 0, Buffer.concat([Buffer.of(0, 4), uint32(LARGEST_WINDOW)]));
    this.#queue(WINDOW_UPDATE, 0, 0, uint32(LARGEST_WINDOW - FIRST_WINDOW));
  }

  /** The listener has `data(chunk)` and `end()`. Returns the stream's id. */
  open(listener) {
    const id = this.#nextId;
    this.#nextId += 2;
    this.#listeners.set(id, listener);
    this.#queue(HEADERS, END_HEADERS, id, this.#headers);
    return id;
  }

  write(id, bytes) {
    this.#queue(DATA, 0, id, bytes);
  }

  #queue(type, flags, id, payload) {
    const frame = Buffer.allocUnsafe(FRAME_HEADER_BYTES + payload.length);
    frame.writeUIntBE(payload.length, 0, 3);
    [frame[3], frame[4]] = [type, flags];
    frame.writeUInt32BE(id, 5);
    frame.set(payload, FRAME_HEADER_BYTES);
    this.#unsent.push(frame);
    if (!this.#flushing) process.nextTick(() => this.#flush());
    this.#flushing = true;
  }

  #flush() {
    this.#flushing = false;
    let count = 0;
    for (const frame of this.#unsent) {
      const cost = frame[3] === DATA ? frame.length - FRAME_HEADER_BYTES : 0;
      if (cost > this.#window) break;
      this.#window -= cost;
      count++;
    }
    if (count > 0) this.#socket.write(Buffer.concat(this.#unsent.splice(0, count)));
  }

  #read(chunk) {
    const bytes = this.#unread.length > 0 ? Buffer.concat([this.#unread, chunk]) : chunk;
    let at = 0;
    while (at + FRAME_HEADER_BYTES <= bytes.length) {
      const end = at + FRAME_HEADER_BYTES + bytes.readUIntBE(at, 3);
      if (end > bytes.length) break;
      this.#take(
        bytes[at + 3],
        bytes[at + 4],
        bytes.readUInt32BE(at + 5),
        bytes.subarray(at + FRAME_HEADER_BYTES, end),
      );
      at = end;
    }
    this.#unread = bytes.subarray(at);
  }

  #take(type, flags, id, payload) {
    if (type === DATA) this.#listeners.get(id)?.data(payload);
    else if (type === RESET || (type === HEADERS && flags & END_STREAM)) this.#end(id);
    else if (type === SETTINGS && !(flags & ACK)) this.#queue(SETTINGS, ACK, 0, Buffer.alloc(0));
    else if (type === PING && !(flags & ACK)) this.#queue(PING, ACK, 0, payload);
    else if (type === WINDOW_UPDATE && id === 0) {
      this.#window += payload.readUInt32BE(0);
      this.#flush();
    }
  }

  #end(id) {
    this.#listeners.get(id)?.end();
    this.#listeners.delete(id);
  }
}
