// What grpc-js has no public way to do. The tests of the limits on frames and buffers fail if its insides change,
// and package.json pins its version for that reason.

import { constants, type Http2Server, type IncomingHttpHeaders, type ServerHttp2Stream } from "node:http2";
import type { ListenOptions } from "node:net";
import { type Server, type ServerInterceptingCall, type ServerInterceptor, status } from "@grpc/grpc-js";
import type { Ends } from "../access/connections.js";
import { type Limits, overLimit } from "../coordinator/limits.js";
import { toStatus } from "./status.js";

interface Layer {
  call?: Layer;
  nextCall?: Layer;
  stream?: ServerHttp2Stream;
  getConnectionInfo?(): Ends;
}

export type StreamListener = (stream: ServerHttp2Stream, headers: IncomingHttpHeaders) => void;

/** The system lowers it to its own limit. Past Node's 511, part of a crowd would wait a second to be let in. */
const LISTEN_BACKLOG = 65_535;

function innermost(layer: Layer): Layer {
  const next = layer.call ?? layer.nextCall;
  return next ? innermost(next) : layer;
}

/** grpc-js refuses a long frame by its header, with a status that passes no interceptor. This gives it a reason. */
export function namingFrameLimit(limits: Limits): ServerInterceptor {
  return (_method, call) => {
    const sendStatus = call.sendStatus.bind(call);
    let refused = false;
    call.sendStatus = (ending) => {
      if (ending.code !== status.RESOURCE_EXHAUSTED || ending.metadata) return sendStatus(ending);
      // The rest of the frame raises it again.
      if (!refused) sendStatus(toStatus(overLimit(limits, "frameBytes")));
      refused = true;
    };
    return call as ServerInterceptingCall;
  };
}

/** Calls `prepare` for each address that is bound, before it listens. */
export function prepareListeners(server: Server, prepare: (listener: Http2Server) => void): void {
  const insides = server as unknown as { createHttp2Server(credentials: unknown): Http2Server };
  const create = insides.createHttp2Server.bind(server);
  insides.createHttp2Server = (credentials) => {
    const listener = create(credentials);
    const listen = listener.listen.bind(listener);
    const listenForCrowds = (address: ListenOptions, done: () => void) =>
      listen({ ...address, backlog: LISTEN_BACKLOG }, done);
    prepare(Object.assign(listener, { listen: listenForCrowds }));
    return listener;
  };
}

/** Takes the calls to these paths away from grpc-js. */
export function divert(listener: Http2Server, byPath: Map<string, StreamListener>): void {
  const [usual] = listener.listeners("stream") as [StreamListener];
  listener.removeListener("stream", usual).on("stream", (stream, headers) => {
    const own = headers["content-type"]?.startsWith("application/grpc") && byPath.get(headers[":path"] ?? "");
    (own || usual)(stream, headers);
  });
}

export function endsOf(call: object): Ends {
  return innermost(call).getConnectionInfo?.() ?? {};
}

export function streamOf(call: object): ServerHttp2Stream | undefined {
  return innermost(call).stream;
}

/** Frees a call whose status is stuck behind output that its client does not read. */
export function reset(call: object): void {
  streamOf(call)?.close(constants.NGHTTP2_CANCEL);
}
