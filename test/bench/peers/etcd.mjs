import { join } from "node:path";
import { promisify } from "node:util";
import { credentials, makeGenericClientConstructor } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import { CHANNEL_OPTIONS } from "./channel-options.mjs";

const PATHS = {
  Grant: "/etcdserverpb.Lease/LeaseGrant",
  KeepAlive: "/etcdserverpb.Lease/LeaseKeepAlive",
  Lock: "/v3lockpb.Lock/Lock",
  Unlock: "/v3lockpb.Lock/Unlock",
};

/** etcd's own lock service, with one lease for the client. */
export async function openEtcd({ etcd, ttlMs }) {
  const calls = loadSync(join(import.meta.dirname, "etcd.proto"), { longs: String })["etcd.Calls"];
  const Client = makeGenericClientConstructor(
    Object.fromEntries(Object.entries(PATHS).map(([name, path]) => [name, { ...calls[name], path }])),
  );
  const client = new Client(etcd, credentials.createInsecure(), CHANNEL_OPTIONS);
  const [grant, lock, unlock] = ["Grant", "Lock", "Unlock"].map((name) => promisify(client[name].bind(client)));
  const { id } = await grant({ ttl: ttlMs / 1_000 });
  const keepAlives = client
    .KeepAlive()
    .on("error", () => {})
    .resume();
  const timer = setInterval(() => keepAlives.write({ id }), ttlMs / 3);
  return {
    async acquire(name) {
      const { key } = await lock({ name: Buffer.from(name), lease: id });
      return { release: () => unlock({ key }) };
    },
    close() {
      clearInterval(timer);
      keepAlives.cancel();
      client.close();
    },
  };
}
