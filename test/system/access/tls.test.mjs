import { once } from "node:events";
import { renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect as handshake } from "node:tls";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { connect } from "../../../dist/clients/typescript/index.js";
import { makeAuthority } from "../../support/certificates.mjs";
import { command, fileWith, reloadAfter, servePrivately } from "../../support/private-server.mjs";
import { temporaryDirectory } from "../../support/process.mjs";
import { RawClient } from "../../support/raw-client.mjs";

const [ca, otherCa] = [await makeAuthority("ours"), await makeAuthority("theirs")];
const [pair, named, expired] = [await ca.issue(), await ca.issue({ host: "locks.test" }), await ca.issue({ days: -1 })];
const stranger = await otherCa.issue();
const caFile = ca.certFile;
const serving = ({ certFile, keyFile }) => ["--tls-cert", certFile, "--tls-key", keyFile];
const presenting = ({ certFile, keyFile }) => ({ caFile, certFile, keyFile });

async function servedSerial({ port }) {
  const socket = handshake({ host: "127.0.0.1", port, ca: ca.cert, checkServerIdentity() {}, ALPNProtocols: ["h2"] });
  await once(socket, "secureConnect");
  const { serialNumber } = socket.getPeerCertificate();
  socket.destroy();
  return serialNumber;
}

describe.concurrent("TLS", () => {
  const servers = {};
  beforeAll(async () => {
    const flags = { plain: [], tls: serving(named), mutual: [...serving(pair), "--tls-client-ca", caFile] };
    await Promise.all(Object.keys(flags).map(async (kind) => (servers[kind] = await servePrivately(flags[kind]))));
  });
  afterAll(() => Promise.all(Object.values(servers).map((server) => server.stop())));

  test.each([
    ["tls", { caFile, serverName: "locks.test" }],
    ["mutual", presenting(pair)],
  ])("a client locks over %s", async (kind, tls) => {
    await using client = await connect({ address: servers[kind].address, tls });
    expect(await client.withLock("a", (lock) => lock.held)).toBe(true);
  });

  test.each([
    [/if it uses TLS, set TENURE_TLS/, "tls", false],
    [/this client uses TLS, and it does not|may not use TLS/, "plain", true],
    [/to trust its certificate/, "tls", true],
    [/to trust its certificate/, "tls", { caFile: otherCa.certFile, serverName: "locks.test" }],
    [/use a name on its certificate/, "tls", { caFile }],
    [/use a name on its certificate/, "tls", { caFile, serverName: "other.test" }],
    [/may need a client certificate/, "mutual", { caFile }],
    [/may not trust this client's certificate/, "mutual", presenting(stranger)],
    [/go together/, "mutual", { certFile: pair.certFile }],
    [/is not the key of/, "mutual", { certFile: pair.certFile, keyFile: stranger.keyFile }],
    [/no PEM certificate/, "mutual", { caFile: pair.keyFile }],
    [/path, not its contents$/, "mutual", { certFile: pair.certFile, keyFile: btoa(pair.key) }],
    [/path, not its contents$/, "mutual", { certFile: pair.cert, keyFile: pair.key }],
  ])("a mismatch says %s", async (message, kind, tls) => {
    await expect(connect({ address: servers[kind].address, tls })).rejects.toThrow(message);
  });

  test("both sides read PEM that was joined with no newline, and a certificate and key in one file", async () => {
    const joined = (...texts) => fileWith(`\ufeff${texts.map((text) => text.trim()).join("")}`);
    const [authorities, both] = [joined(otherCa.cert, ca.cert), joined(pair.cert, ca.cert, pair.key)];
    const files = { certFile: both, keyFile: both };
    await using server = await servePrivately([...serving(files), "--tls-client-ca", authorities]);
    await using client = await connect({ address: server.address, tls: { caFile: authorities, ...files } });
    expect(await client.withLock("a", (lock) => lock.held)).toBe(true);
  });

  test("the commands take flags, variables and the system's roots, and print no warning", async () => {
    const { mutual, tls } = servers;
    const identity = { TENURE_TLS_CLIENT_CERT: pair.certFile, TENURE_TLS_CLIENT_KEY: pair.keyFile };
    const run = ["run", "cli", "--address", mutual.address, "--tls-ca", caFile, "--", "echo", "ran"];
    expect(await command(run, identity)).toMatchObject({ code: 0, stdout: "ran\n", stderr: "" });
    const roots = { NODE_OPTIONS: "--use-openssl-ca", SSL_CERT_FILE: caFile, TENURE_TLS_SERVER_NAME: "locks.test" };
    expect(await command(["ls", "--tls", "--address", tls.address], roots)).toMatchObject({ code: 0, stderr: "" });
  });

  test("certificates follow a swapped symlink, bad ones are ignored, and streams live on", async () => {
    const mount = temporaryDirectory();
    const swap = ({ directory }) => {
      symlinkSync(directory, join(mount, "..new"));
      renameSync(join(mount, "..new"), join(mount, "..data"));
    };
    swap(pair);
    for (const file of ["tls.crt", "tls.key"]) symlinkSync(join("..data", file), join(mount, file));
    await using server = await servePrivately(serving({ certFile: `${mount}/tls.crt`, keyFile: `${mount}/tls.key` }));
    using client = new RawClient(`localhost:${server.port}`, "default", { tls: [Buffer.from(ca.cert)] });
    const hold = client.hold("a", { ttlMs: 30_000 });
    await hold.granted();

    const next = await ca.issue();
    const write = (cert, key) => () => {
      writeFileSync(next.certFile, cert);
      writeFileSync(next.keyFile, key);
      swap(next);
    };
    for (const [change, cause] of [
      [write(next.cert, pair.key), /is not the key of/],
      [write(next.cert + ca.cert.slice(0, 300), next.key), /cut short/],
      [write(next.cert, next.key.slice(0, 300)), /no PEM private key/],
      [() => swap(expired), /expired on/],
    ]) {
      expect(await reloadAfter(server, change)).toMatchObject({ level: "error", cause: expect.stringMatching(cause) });
      expect(await servedSerial(server)).toBe(pair.serialNumber);
    }
    await reloadAfter(server, write(next.cert, next.key));
    expect(await servedSerial(server)).toBe(next.serialNumber);
    await hold.renew();
  });

  test("the client CA reloads, and a client picks up its renewed certificate", async () => {
    const trusted = fileWith(ca.cert);
    await using server = await servePrivately([...serving(pair), "--tls-client-ca", trusted]);
    const tls = { caFile, certFile: fileWith(pair.cert), keyFile: fileWith(pair.key) };
    await using client = await connect({ address: server.address, tls });
    await reloadAfter(server, () => writeFileSync(trusted, otherCa.cert));
    // Listing makes a connection of its own.
    await expect(client.locks().next()).rejects.toThrow(/may not trust/);
    writeFileSync(tls.certFile, stranger.cert);
    writeFileSync(tls.keyFile, stranger.key);
    expect((await client.locks().next()).done).toBe(true);
  });

  test.each([
    [/needs both/, ["--tls-client-ca", caFile]],
    [/no PEM certificate/, [...serving(pair), "--tls-client-ca", fileWith("")]],
    [/not loopback.*Give --api-keys-file or --tls-client-ca/, [...serving(pair), "--listen", "0.0.0.0:0"]],
  ])("serve exits 64 with %s", async (message, args) => {
    const result = await command(["serve", "--listen", "127.0.0.1:0", "--data-dir", fileWith(""), ...args]);
    expect(result).toMatchObject({ code: 64, stderr: expect.stringMatching(message) });
  });
});
