// The least that any service of Tenure's shape can do: a bare grpc-js stream that runs one trivial script for each message.
import { createRequire } from "node:module";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import { Redis } from "ioredis";

const { LeaseResponse, LockServiceService } = createRequire(import.meta.url)(
  "../../../dist/proto/typescript/gen/tenure/v1/lock.js",
);

const redis = new Redis(JSON.parse(process.argv[2]).redisUrl);
const sha = await redis.script("LOAD", "return redis.call('INCR', KEYS[1])");
const answer = LeaseResponse.decode(Buffer.alloc(0));
const server = new Server({ "grpc.enable_channelz": 0 });
server.addService(
  { lease: LockServiceService.lease },
  {
    lease: (call) =>
      call.on("data", async () => call.write({ ...answer, renewed: await redis.evalsha(sha, 1, "floor") })),
  },
);
server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (error, port) => {
  if (error) throw error;
  console.log(`listening on 127.0.0.1:${port}`);
});
