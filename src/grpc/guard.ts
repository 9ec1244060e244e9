import type { handleUnaryCall, Server, ServiceDefinition, UntypedServiceImplementation } from "@grpc/grpc-js";
import type { Attempt, Gate } from "../access/gate.js";
import { ROLES, type Role } from "../access/keys.js";
import type { Coordinator } from "../coordinator/coordinator.js";
import type { Refusal } from "../coordinator/refusal.js";
import { type CallContext, DEFAULT_NAMESPACE, namespaceOf } from "./call.js";
import { refusingUndecodable } from "./decoding.js";
import { toStatus } from "./status.js";
import { StreamCall } from "./stream-call.js";
import type { StreamListener } from "./transport.js";

type Handler = handleUnaryCall<unknown, unknown>;

interface Checks {
  gate: Gate;
  coordinator: Coordinator;
}

/** Adds a unary service whose every RPC states the role that it needs. A refused call never reaches its handler. */
export function addGuarded<Service extends ServiceDefinition>(
  server: Server,
  checks: Checks,
  service: Service,
  handlers: UntypedServiceImplementation,
  roles: Record<keyof Service, Role>,
): void {
  const guarded = Object.keys(service).map((method) => {
    const role = roles[method as keyof Service];
    if (!ROLES.includes(role)) throw new Error(`the RPC ${method} states no role`);
    return [method, guard(checks, role, handlers[method] as Handler)];
  });
  server.addService(refusingUndecodable(service), Object.fromEntries(guarded));
}

/** Like `addGuarded`, for one streaming RPC. Its call is also ended if its key stops allowing it. */
export function guardStream(
  context: CallContext,
  checks: Checks,
  role: Role,
  serve: (context: CallContext, call: StreamCall) => void,
): StreamListener {
  return (stream, headers) => {
    const namespace = String(headers["tenure-namespace"] ?? DEFAULT_NAMESPACE);
    const call = new StreamCall(context, stream, headers, namespace);
    context.connections.touch(call.ends);
    const attempt = { authorization: headers.authorization, namespace, role };
    const refusal = check(checks, attempt, headers["tenure-store"]?.toString());
    if (refusal) return call.end(refusal);
    call.onEnd = checks.gate.watch(attempt, call.refuse.bind(call));
    serve(context, call);
  };
}

function guard(checks: Checks, role: Role, handle: Handler): Handler {
  return (call, callback) => {
    const authorization = call.metadata.get("authorization")[0]?.toString();
    const attempt = { authorization, namespace: namespaceOf(call.metadata), role };
    const refusal = check(checks, attempt, call.metadata.get("tenure-store")[0]?.toString());
    if (refusal) callback(toStatus(refusal));
    else handle(call, callback);
  };
}

function check({ gate, coordinator }: Checks, attempt: Attempt, store: string | undefined): Refusal | undefined {
  return gate.check(attempt) ?? (store ? coordinator.checkStore(store.slice(0, 64)) : undefined);
}
