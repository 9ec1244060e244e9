import { BinaryReader } from "@bufbuild/protobuf/wire";
import type { ServiceDefinition } from "@grpc/grpc-js";
import { crowdedFrame, type Limits, mostFrameEntries } from "../coordinator/limits.js";
import { Refusal } from "../coordinator/refusal.js";

/** A lenient decoder would make one lock of two names that are not UTF-8. */
const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const decodeText = (bytes: Uint8Array) => utf8.decode(bytes);
/** Half the tags, lengths and numbers in a request that has every field. At most half of the entries are requests. */
const READS_PER_ENTRY = 13;

/** A message that has cost nothing yet, so that it can be put off or ignored. */
class Undecoded {
  constructor(
    readonly bytes: Buffer,
    readonly decode: (reader: Buffer) => unknown,
  ) {}
}

/**
 * Has a service's handlers decode each message themselves, with `decoded`. Left to itself, grpc-js would end a call
 * whose message cannot be decoded with no reason, and in a way that looks like a drop.
 */
export function refusingUndecodable(service: ServiceDefinition): ServiceDefinition {
  const methods = Object.entries(service).map(([name, method]) => {
    const requestDeserialize = (bytes: Buffer) => new Undecoded(bytes, method.requestDeserialize);
    // A stream's output is encoded before it is buffered, so that its size is known.
    const responseSerialize = method.responseStream ? (bytes: Buffer) => bytes : method.responseSerialize;
    return [name, { ...method, requestDeserialize, responseSerialize }];
  });
  return Object.fromEntries(methods);
}

export function encodedSize(request: unknown): number {
  return (request as Undecoded).bytes.length;
}

/** Throws a `Refusal`. */
export function decoded<Request>(request: Request, limits: Limits): Request {
  const { bytes, decode } = request as Undecoded;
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
    return decode(reader as unknown as Buffer) as Request;
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal("INVALID_ARGUMENT", `cannot decode the message: ${(error as Error).message}`);
  }
}
