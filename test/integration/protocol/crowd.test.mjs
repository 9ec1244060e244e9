import { once } from "node:events";
import { connect } from "node:http2";
import { expect, test } from "vitest";
import { LeaseRequest, LeaseResponse } from "../../../dist/proto/typescript/gen/tenure/v1/lock.js";
import { withPrefix } from "../../../dist/src/grpc/framing.js";
import { startServers } from "./servers.mjs";

test("a crowd that speaks before it is accepted is served, though each says more than a socket buffers", async () => {
  await using servers = await startServers({ maxTtl: "30s" });
  const [coordinator] = servers.coordinators;
  coordinator.signal("SIGSTOP");
  const sessions = Array.from({ length: 20 }, () => connect(`http://${coordinator.address}`).on("error", () => {}));
  const headers = { ":method": "POST", ":path": "/tenure.v1.LockService/Lease", "content-type": "application/grpc" };
  const streams = sessions.map((session) => session.request(headers).on("error", () => {}));
  const written = streams.map((stream, client) => {
    const requests = Array.from({ length: 200 }, (_, id) => ({
      id,
      name: `${client}/${id}`.padEnd(500, "x"),
      noWait: false,
    }));
    const open = { secret: Buffer.alloc(16, client), stream: 1, requests };
    const bytes = withPrefix(
      LeaseRequest.encode({ open, releases: [], acquires: [], keepAlive: 0, close: false }).finish(),
    );
    const firstPart = new Promise((resolve) => stream.write(bytes.subarray(0, 40_000), resolve));
    return firstPart.then(() => void stream.write(bytes.subarray(40_000)));
  });
  await Promise.all(written);
  coordinator.signal("SIGCONT");
  const answers = await Promise.all(streams.map((stream) => once(stream, "data")));
  for (const [chunk] of answers) expect(LeaseResponse.decode(chunk.subarray(5)).granted).toHaveLength(200);
  for (const session of sessions) session.destroy();
});
