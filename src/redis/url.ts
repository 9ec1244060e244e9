export type Address = { host: string; port: number } | { path: string };

/** Where Redis is, and how to log in. */
export interface RedisTarget {
  address: Address;
  tls: boolean;
  username?: string;
  password?: string;
  db: number;
}

/** Throws an `Error` that names the fault and never repeats the URL, which may hold a password. */
export function parseRedisUrl(text: string): RedisTarget {
  if (!/^rediss?:\/\//.test(text)) throw new Error("a Redis URL starts with redis:// or rediss://");
  if (!URL.canParse(text))
    throw new Error("the Redis URL is malformed: check its port, and percent-encode its password");
  const url = new URL(text);
  if (!url.hostname) throw new Error("the Redis URL has no host");
  if (!/^\/?\d*$/.test(url.pathname) || url.search || url.hash) {
    throw new Error("only a database number may follow the Redis URL's port; percent-encode / ? and # in a password");
  }
  return {
    address: { host: url.hostname.replace(/^\[|\]$/g, ""), port: Number(url.port || 6379) },
    tls: url.protocol === "rediss:",
    username: decodeURIComponent(url.username) || undefined,
    password: decodeURIComponent(url.password) || undefined,
    db: Number(url.pathname.slice(1)),
  };
}

export function describeAddress(address: Address): string {
  if ("path" in address) return address.path;
  return `${address.host.includes(":") ? `[${address.host}]` : address.host}:${address.port}`;
}
