import { BinaryReader } from "@bufbuild/protobuf/wire";
import type { ServiceDefinition } from "@grpc/grpc-js";
import { Refusal } from "../coordinator/refusal.js";

/** A lenient decoder would make one lock of two names that are not UTF-8. */
const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const decodeText = (bytes: Uint8Array) => utf8.decode(bytes);

/**
 * Has a service's handlers receive a `Refusal` in place of a message that cannot be decoded. Left to itself, grpc-js
 * would end the call with no reason, and in a way that looks like a drop.
 */
export function refusingUndecodable(service: ServiceDefinition): ServiceDefinition {
  const methods = Object.entries(service).map(([name, method]) => {
    const requestDeserialize = (bytes: Buffer) => {
      try {
        // The generated decoders take a reader as well as bytes.
        return method.requestDeserialize(new BinaryReader(bytes, decodeText) as unknown as Buffer);
      } catch (error) {
        return new Refusal("INVALID_ARGUMENT", `cannot decode the message: ${(error as Error).message}`);
      }
    };
    return [name, { ...method, requestDeserialize }];
  });
  return Object.fromEntries(methods);
}

export function decoded<Request>(request: Request | Refusal): Request {
  if (request instanceof Refusal) throw request;
  return request;
}
