import type { ConnectionOptions } from "node:tls";

export type Address = { host: string; port: number } | { path: string };

/** How to connect and log in to a server. */
export interface Login {
  tls?: ConnectionOptions;
  username?: string;
  password?: string;
  db: number;
}

export type Topology =
  | { kind: "single"; address: Address }
  | { kind: "sentinel"; seeds: Address[]; name: string; login: Login }
  | { kind: "cluster"; seeds: Address[] };

export interface RedisTarget {
  topology: Topology;
  login: Login;
}

const SENTINEL_PARAMETERS = ["sentinel_username", "sentinel_password"];

/** Throws an `Error` that names the fault and never repeats the URL, which may hold a password. */
export function parseRedisUrl(text: string, tlsOptions: ConnectionOptions = {}): RedisTarget {
  const [, secure, kind = "single", credentials = "", hosts = "", rest] =
    /^redis(s)?(?:\+(sentinel|cluster))?:\/\/([^/?#]*@)?([^/?#]*)(.*)$/s.exec(text) ?? [];
  if (rest === undefined) {
    throw new Error("a Redis URL starts with redis://, redis+sentinel:// or redis+cluster://, or rediss for TLS");
  }
  // `URL` takes only one host, so each is read as a URL of its own.
  const urls = hosts.split(",").map((host) => parseOne(`redis://${credentials}${host}${rest}`));
  const url = urls[0] as URL;
  const seeds = urls.map(({ hostname, port }) => {
    return { host: hostname.replace(/^\[|\]$/g, ""), port: Number(port || (kind === "sentinel" ? 26_379 : 6379)) };
  });
  if (!secure && Object.values(tlsOptions).some(Boolean)) throw new Error("certificates for Redis need a rediss URL");

  const path = url.pathname.split("/").filter(Boolean);
  const name = kind === "sentinel" ? path.shift() : undefined;
  const allowed = kind === "sentinel" ? SENTINEL_PARAMETERS : [];
  if (!/^\d*$/.test(path.join("/")) || url.hash || [...url.searchParams.keys()].some((key) => !allowed.includes(key))) {
    const tail = kind === "sentinel" ? `/NAME, a database number, ${allowed.join(" and ")}` : "a database number";
    throw new Error(`only ${tail} may follow the Redis URL's port; percent-encode / ? and # in a password`);
  }
  const tls = secure ? tlsOptions : undefined;
  const login = { tls, username: decode(url.username), password: decode(url.password), db: Number(path[0] ?? 0) };

  if (kind === "sentinel") {
    if (!name) throw new Error("a Sentinel URL ends with the primary's name: redis+sentinel://host:26379/NAME");
    // A form would read "+" as a space, but generated passwords are full of them.
    const query = new URLSearchParams(url.search.replaceAll("+", "%2B"));
    const [username, password] = SENTINEL_PARAMETERS.map((key) => query.get(key) ?? undefined);
    const sentinelLogin = { tls, username, password, db: 0 };
    return { topology: { kind, seeds, name: decode(name) as string, login: sentinelLogin }, login };
  }
  if (kind === "cluster") {
    if (login.db !== 0) throw new Error("a Cluster has only database 0");
    return { topology: { kind, seeds }, login };
  }
  if (seeds.length > 1) throw new Error("several hosts need a redis+sentinel:// or redis+cluster:// URL");
  return { topology: { kind: "single", address: seeds[0] as Address }, login };
}

export function describeAddress(address: Address): string {
  if ("path" in address) return address.path;
  return `${address.host.includes(":") ? `[${address.host}]` : address.host}:${address.port}`;
}

function parseOne(text: string): URL {
  if (!URL.canParse(text)) {
    throw new Error("the Redis URL is malformed: check its port, and percent-encode its password");
  }
  const url = new URL(text);
  if (!url.hostname) throw new Error("the Redis URL has no host");
  return url;
}

function decode(text: string): string | undefined {
  try {
    return decodeURIComponent(text) || undefined;
  } catch {
    throw new Error('the Redis URL has a bare "%": percent-encode it as %25');
  }
}
