/** What a Redis URL says besides its hosts. */
export interface Settings {
  username?: string;
  password?: string;
  db?: number;
  family?: number;
  tls?: boolean;
  verifyCertificate?: boolean;
  verifyName?: boolean;
  caFile?: string;
  certFile?: string;
  keyFile?: string;
  sentinelUsername?: string;
  sentinelPassword?: string;
}

export type Parameter = [name: string, value: string | undefined];

/** It throws the rest of a sentence that starts with the parameter's name. */
type Reader = (value: string) => Settings;

const text = (setting: keyof Settings) => (value: string) => (value ? { [setting]: value } : {});

const oneOf = (choices: Record<string, Settings>) => (value: string) => {
  const choice = Object.entries(choices).find(([word]) => word === value.toLowerCase());
  return choice?.[1] ?? refuse(`takes one of: ${Object.keys(choices).join(", ")}`);
};

const yesOrNo = (yes: Settings, no: Settings) => oneOf({ true: yes, yes, 1: yes, false: no, no, 0: no });

const [VERIFY, TRUST_ANY] = [{ verifyCertificate: true }, { verifyCertificate: false }];

// To Python's TLS client, "optional" is the same as "required".
const certReqs = oneOf({ required: VERIFY, optional: VERIFY, none: TRUST_ANY });

/** By the names that redis-py, Celery, ioredis, go-redis, Lettuce and StackExchange.Redis use. */
const READERS: [names: string, read: Reader][] = [
  ["username user", text("username")],
  ["password", text("password")],
  ["sentinel_username", text("sentinelUsername")],
  ["sentinel_password", text("sentinelPassword")],
  [
    "db database defaultDatabase virtual_host",
    (value) => (/^\d+$/.test(value) ? { db: Number(value) } : refuse("takes a database number")),
  ],
  ["family", oneOf({ 0: { family: 0 }, 4: { family: 4 }, 6: { family: 6 } })],
  ["ssl tls", yesOrNo({ tls: true }, { tls: false })],
  ["ssl_cert_reqs", (value) => certReqs(value.replace(/^(ssl\.)?CERT_/i, ""))],
  ["rejectUnauthorized", yesOrNo(VERIFY, TRUST_ANY)],
  ["skip_verify", yesOrNo(TRUST_ANY, VERIFY)],
  ["ssl_check_hostname", yesOrNo({ verifyName: true }, { verifyName: false })],
  ["ssl_ca_certs", text("caFile")],
  ["ssl_certfile", text("certFile")],
  ["ssl_keyfile", text("keyFile")],
  ["keyPrefix prefix", () => refuse('cannot be honoured: keys start with "tenure:", and namespaces keep users apart')],
  ["ssl_password", () => refuse("cannot be honoured: remove the key's passphrase with openssl pkey")],
  ["serviceName master_name sentinelMasterId", () => refuse("belongs in the path: redis+sentinel://HOST/NAME")],
  // These tune another program's client. A coordinator's safety rests on its own time-outs, and on never resending.
  [
    `timeout socket_timeout socket_connect_timeout connect_timeout commandTimeout dial_timeout read_timeout write_timeout
    syncTimeout asyncTimeout pool_timeout idle_timeout conn_max_idle_time conn_max_lifetime
    retry_on_timeout retry_on_error max_retries maxRetriesPerRequest min_retry_backoff max_retry_backoff connectRetry
    abortConnect lazyConnect enableReadyCheck enableOfflineQueue enableAutoPipelining
    max_connections pool_size pool_fifo min_idle_conns max_idle_conns max_active_conns
    socket_keepalive keepAlive noDelay health_check_interval
    protocol decode_responses encoding allowAdmin name client_name connectionName`,
    () => ({}),
  ],
];

/** Libraries differ in case and underscores. */
const fold = (name: string) => name.replace(/[_-]/g, "").toLowerCase();

const BY_NAME = new Map(READERS.flatMap(([names, read]) => names.split(/\s+/).map((name) => [fold(name), read])));

/** Adds the parameters to what the rest of the URL says. An error never quotes a value. */
export function applyParameters(parameters: Parameter[], stated: Settings): Settings {
  const settings = { ...stated };
  for (const [index, [name, value]] of parameters.entries()) {
    const read = BY_NAME.get(fold(name));
    if (!read || value === undefined) throw unknown(parameters, index);
    try {
      for (const [setting, next] of Object.entries(read(value))) {
        if ((settings[setting as keyof Settings] ?? next) !== next) refuse("contradicts another part of the URL");
        Object.assign(settings, { [setting]: next });
      }
    } catch (error) {
      throw new Error(`the Redis URL's parameter ${name} ${(error as Error).message}`);
    }
  }
  return settings;
}

function unknown(parameters: Parameter[], index: number): Error {
  const [name, value] = parameters[index] as Parameter;
  const cause = "is unknown, and is refused since it could bear on security";
  // What follows a password's "&", or comes before an "@", may be a piece of the password.
  const maySpill =
    parameters.slice(0, index).some(([earlier]) => /password/i.test(earlier)) ||
    parameters.slice(index).some((later) => later.join().includes("@"));
  if (value !== undefined && !maySpill && /^[\w.[\]-]{1,40}$/.test(name)) {
    return new Error(`the Redis URL's parameter ${name} ${cause}`);
  }
  const fault = value === undefined ? "is not NAME=VALUE" : cause;
  return new Error(`the Redis URL's parameter number ${index + 1} ${fault}; percent-encode ? and & in a password`);
}

function refuse(cause: string): never {
  throw new Error(cause);
}
