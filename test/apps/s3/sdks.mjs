// Installs the AWS SDKs, and gives both guards one shape, so that a test can run on either.
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { installRequirements, packagesOf } from "../../support/packages.mjs";
import { Process, ROOT } from "../../support/process.mjs";

export const HERE = import.meta.dirname;
export const PYTHON = join(HERE, ".venv/bin/python");
const require = createRequire(import.meta.url);

/** With these, an SDK finds no real account and asks no metadata service. */
export const AWS_ENV = {
  AWS_ACCESS_KEY_ID: "dummy",
  AWS_SECRET_ACCESS_KEY: "dummy",
  AWS_REGION: "us-east-1",
  AWS_DEFAULT_REGION: "us-east-1",
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_CONFIG_FILE: "/dev/null",
  AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
};
export const PROGRAM_ENV = { ...AWS_ENV, PATH: process.env.PATH, PYTHONPATH: join(ROOT, "clients/python/src") };

export const installSdks = () => Promise.all([packagesOf(HERE), installRequirements(HERE)]);

export function s3At(endpoint) {
  const { S3 } = require("@aws-sdk/client-s3");
  const credentials = { accessKeyId: "dummy", secretAccessKey: "dummy" };
  return new S3({ endpoint, credentials, region: "us-east-1", forcePathStyle: true });
}

export function typescriptGuard() {
  const { fenced } = require(join(ROOT, "dist/clients/typescript/fence/s3.js"));
  const clients = new Map();
  return {
    async enter(endpoint, lock, options) {
      if (!clients.has(endpoint)) clients.set(endpoint, s3At(endpoint));
      const object = await fenced(clients.get(endpoint), lock, options, (given) => given);
      const put = (body, { streamed, ...attributes } = {}) =>
        object.put(streamed ? Readable.from([body.subarray(0, 7), body.subarray(7)]) : body, attributes);
      return { ...object, put };
    },
    stop() {
      for (const client of clients.values()) client.destroy();
    },
  };
}

export function pythonGuard() {
  const driver = new Process(PYTHON, [join(HERE, "driver.py")], { env: PROGRAM_ENV });
  const waiting = [];
  let handles = 0;
  createInterface({ input: driver.child.stdout }).on("line", (line) => {
    const { number, result, error } = JSON.parse(line);
    if (error) waiting[number].reject(Object.assign(new Error(), error, { highest: BigInt(error.highest ?? 0) }));
    else waiting[number].resolve(result ?? undefined);
  });
  const died = driver.exited.then(({ stderr }) => Promise.reject(new Error(`the driver ended:\n${stderr}`)));
  died.catch(() => {});
  function call(...words) {
    driver.child.stdin.write(`${JSON.stringify([waiting.length, ...words])}\n`);
    return Promise.race([new Promise((resolve, reject) => waiting.push({ resolve, reject })), died]);
  }
  return {
    async enter(endpoint, lock, options) {
      const handle = handles++;
      await call("enter", handle, endpoint, lock, options);
      return {
        get: () => call("get", handle).then((text) => (text === undefined ? text : Buffer.from(text, "base64"))),
        put: (body, { streamed = false, ...attributes } = {}) =>
          call("put", handle, Buffer.from(body).toString("base64"), streamed, attributes),
        delete: () => call("delete", handle),
      };
    },
    stop: () => driver.stop(),
  };
}
