// A `Lease` call as a bare connection carries it.
import { createRequire } from "node:module";

export const { LeaseRequest, LeaseResponse } = createRequire(import.meta.url)(
  "../../../dist/proto/typescript/gen/tenure/v1/lock.js",
);

export function leaseHeaders(namespace) {
  return {
    ":path": "/tenure.v1.LockService/Lease",
    "content-type": "application/grpc",
    te: "trailers",
    "tenure-namespace": namespace,
  };
}

export function frame(fields) {
  const body = LeaseRequest.encode({ releases: [], acquires: [], keepAlive: 0, close: false, ...fields }).finish();
  const header = Buffer.alloc(5);
  header.writeUInt32BE(body.length, 1);
  return Buffer.concat([header, body]);
}
