import { homedir } from "node:os";
import { join } from "node:path";
import { PrivateRedis } from "../../redis/private/supervisor.js";
import { RedisStore } from "../../redis/store.js";
import { parseRedisUrl } from "../../redis/url.js";
import type { Log } from "../../telemetry/log.js";
import { CommandError, Exit, failWith } from "../exit.js";
import type { ServeOptions } from "./command.js";

export interface OpenStore {
  store: RedisStore;
  close(): Promise<void>;
}

/** Connects to the Redis that the options name, or starts a private one. */
export function openStore({ redis, dataDir }: ServeOptions, log: Log): Promise<OpenStore> {
  return failWith(Exit.unavailable, () => {
    if (redis !== undefined) return openShared(redis);
    // XDG_STATE_HOME is ignored: a shell and a service would disagree on it, and each would grant the same locks.
    return openPrivate(dataDir ?? join(homedir(), ".local/state/tenure"), log);
  });
}

async function openShared(url: string): Promise<OpenStore> {
  // Usually an unset shell variable. A private store would grant locks that the other coordinators know nothing of.
  if (url === "") {
    throw new CommandError(
      "--redis or TENURE_REDIS is empty: give a URL, or leave it out for a private Redis",
      Exit.usage,
    );
  }
  const target = await failWith(Exit.usage, () => parseRedisUrl(url));
  const store = await RedisStore.open({ target, durable: false });
  return { store, close: async () => store.close() };
}

async function openPrivate(dataDirectory: string, log: Log): Promise<OpenStore> {
  const redis = await PrivateRedis.start(dataDirectory, log);
  try {
    const store = await RedisStore.open({ target: redis.target, durable: true });
    return {
      store,
      async close() {
        store.close();
        await redis.stop();
      },
    };
  } catch (error) {
    await redis.stop();
    throw error;
  }
}
