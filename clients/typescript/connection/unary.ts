import type { MethodDefinition } from "@grpc/grpc-js";
import { UnavailableError } from "../errors.js";
import { type Endpoint, type Endpoints, errorFromStatus } from "./endpoints.js";

const CALL_TIMEOUT_MS = 4_000;

/** Makes a call that is safe to repeat, on each address in turn until one can answer. */
export async function unaryCall<Request, Response>(
  endpoints: Endpoints,
  method: MethodDefinition<Request, Response>,
  request: Request,
): Promise<Response> {
  for (let left = endpoints.addresses.length - 1; ; left--) {
    const endpoint = endpoints.shared();
    try {
      return await callOnce(endpoints, endpoint, method, request);
    } catch (error) {
      if (!(error instanceof UnavailableError)) throw error;
      endpoints.discard(endpoint);
      if (left === 0) throw error;
    }
  }
}

function callOnce<Request, Response>(
  { metadata }: Endpoints,
  endpoint: Endpoint,
  { path, requestSerialize, responseDeserialize }: MethodDefinition<Request, Response>,
  request: Request,
): Promise<Response> {
  const options = { deadline: Date.now() + CALL_TIMEOUT_MS };
  return new Promise((resolve, reject) => {
    const { channel } = endpoint;
    channel.makeUnaryRequest(path, requestSerialize, responseDeserialize, request, metadata, options, (error, reply) =>
      error ? reject(errorFromStatus(endpoint, error)) : resolve(reply as Response),
    );
  });
}
