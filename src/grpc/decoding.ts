import { BinaryReader } from "@bufbuild/protobuf/wire";
import type { ServiceDefinition } from "@grpc/grpc-js";
import { crowdedFrame, type Limits, mostFrameEntries } from "../coordinator/limits.js";
import { Refusal } from "../coordinator/refusal.js";

/** A lenient decoder would make one lock of two names that are not UTF-8. */
const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const decodeText = (bytes: Uint8Array) => utf8.decode(bytes);
/** Half the tags, lengths and numbers in a request that has every field. At most half of the entries are requests. */
const READS_PER_ENTRY = 13;

export type Decode<Message> = (bytes: Buffer) => Message;

/** A unary request that has cost nothing yet, so that it can be ignored. */
class Undecoded {
  constructor(
    readonly bytes: Buffer,
    readonly decode: Decode<unknown>,
  ) {}
}

/**
 * Has a service's handlers decode each message themselves, with `decoded`. Left to itself, grpc-js would end a call
 * whose message cannot be decoded with no reason.
 */
export function refusingUndecodable(service: ServiceDefinition): ServiceDefinition {
  const methods = Object.entries(service).map(([name, method]) => {
    const requestDeserialize = (bytes: Buffer) => new Undecoded(bytes, method.requestDeserialize);
    return [name, { ...method, requestDeserialize }];
  });
  return Object.fromEntries(methods);
}

export function undecodable(why: string): Refusal {
  return new Refusal("INVALID_ARGUMENT", `cannot decode the message: ${why}`);
}

/** Throws a `Refusal`. */
export function decoded<Request>(request: Request, limits: Limits): Request {
  const { bytes, decode } = request as Undecoded;
  return decodeWithin(limits, decode, bytes) as Request;
}

/** Throws a `Refusal`. */
export function decodeWithin<Message>(limits: Limits, decode: Decode<Message>, bytes: Buffer): Message {
  const reader = new BinaryReader(bytes, decodeText);
  let readsLeft = mostFrameEntries(limits) * READS_PER_ENTRY + 100;
  // A frame can hold a million empty entries, and building them all would stall every other client.
  if (bytes.length > readsLeft) {
    const read = reader.uint32.bind(reader);
    reader.uint32 = () => {
      if (--readsLeft < 0) throw crowdedFrame(limits);
      return read();
    };
  }
  try {
    // The generated decoders take a reader as well as bytes.
    return decode(reader as unknown as Buffer);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw undecodable((error as Error).message);
  }
}
