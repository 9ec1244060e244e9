import { createRequire } from "node:module";
import { credentials } from "@grpc/grpc-js";
import { CHANNEL_OPTIONS } from "./channel-options.mjs";

const { LeaseRequest, LockServiceClient } = createRequire(import.meta.url)(
  "../../../dist/proto/typescript/gen/tenure/v1/lock.js",
);

/** A client of workers/floor.mjs, for one request at a time. It locks nothing. */
export async function openFloor({ floor }) {
  const client = new LockServiceClient(floor, credentials.createInsecure(), CHANNEL_OPTIONS);
  const empty = LeaseRequest.decode(Buffer.alloc(0));
  let answered;
  const stream = client
    .lease()
    .on("data", () => answered())
    .on("error", () => {});
  const ask = (request) =>
    new Promise((resolve) => {
      answered = resolve;
      stream.write({ ...empty, ...request });
    });
  return {
    excludes: false,
    async acquire(name) {
      await ask({ acquires: [{ id: 1, name, noWait: false }] });
      return { release: () => ask({ releases: [1] }) };
    },
    close() {
      stream.cancel();
      client.close();
    },
  };
}
