import { once } from "node:events";
import { promisify } from "node:util";
import zookeeper from "node-zookeeper-client";

/** ZooKeeper's lock recipe: a sequential node for each request, which watches the one before it. */
export async function openZooKeeper({ zooKeeper, ttlMs }) {
  const client = zookeeper.createClient(zooKeeper, { sessionTimeout: ttlMs });
  client.connect();
  await once(client, "connected");
  const [create, children, exists, remove] = ["create", "getChildren", "exists", "remove"].map((name) =>
    promisify(client[name].bind(client)),
  );
  const folders = new Set();
  const makeFolder = (folder) =>
    folders.size < folders.add(folder).size &&
    create(folder).catch((error) => {
      if (error.getCode() !== zookeeper.Exception.NODE_EXISTS) throw error;
    });
  return {
    async acquire(name) {
      const folder = `/${encodeURIComponent(name)}`;
      // Requests are answered in order, so all three can share a round trip.
      let [, path, nodes] = await Promise.all([
        makeFolder(folder),
        create(`${folder}/n`, null, zookeeper.CreateMode.EPHEMERAL_SEQUENTIAL),
        children(folder),
      ]);
      for (; ; nodes = await children(folder)) {
        const before = nodes.sort()[nodes.indexOf(path.slice(folder.length + 1)) - 1];
        if (!before) return { release: () => remove(path) };
        await new Promise((resolve, reject) =>
          exists(`${folder}/${before}`, resolve).then((found) => found || resolve(), reject),
        );
      }
    },
    close: () => client.close(),
  };
}
