// gRPC's own rules, which the coordinator applies itself to streaming calls.
import { once } from "node:events";
import { connect } from "node:http2";
import { deflateSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { HoldRequest, HoldResponse } from "../../../dist/proto/typescript/gen/tenure/v1/lock.js";
import { uniqueName } from "../../support/raw-client.mjs";
import { shareServers } from "./servers.mjs";

const servers = shareServers();
const encode = (request) => HoldRequest.encode(request).finish();
const [ACQUIRE, RELEASE] = [encode({ acquire: { name: "a" } }), encode({ release: {} })];

function framed(message, compress) {
  const body = compress?.(message) ?? message;
  const prefix = Buffer.from([compress ? 1 : 0, 0, 0, 0, 0]);
  prefix.writeUInt32BE(body.length, 1);
  return Buffer.concat([prefix, body]);
}

/** Sends the messages in one piece, and resolves with the status and the kinds of the answers. */
async function call(method, messages, { headers, halfClose } = {}) {
  const session = connect(`http://${servers.coordinators[0].address}`);
  try {
    const stream = session.request({
      ":method": "POST",
      ":path": `/tenure.v1.LockService/${method}`,
      "content-type": "application/grpc",
      "tenure-namespace": uniqueName(),
      ...headers,
    });
    const [ending, chunks] = [{}, []];
    for (const event of ["response", "trailers"]) stream.on(event, (fields) => Object.assign(ending, fields));
    stream.on("data", (chunk) => chunks.push(chunk))[halfClose ? "end" : "write"](Buffer.concat(messages));
    await once(stream, "end");
    const answers = [];
    for (let rest = Buffer.concat(chunks); rest.length > 0; rest = rest.subarray(5 + rest.readUInt32BE(1))) {
      const answer = HoldResponse.decode(rest.subarray(5, 5 + rest.readUInt32BE(1)));
      answers.push(Object.keys(answer).find((kind) => answer[kind]));
    }
    return { http: ending[":status"], code: ending["grpc-status"], reason: ending["tenure-reason"], answers };
  } finally {
    session.destroy();
  }
}

test.for([
  ["gzip", gzipSync],
  ["deflate", deflateSync],
])("a message in %s is overtaken by neither the next nor a half-close", async ([encoding, compress]) => {
  const options = { headers: { "grpc-encoding": encoding }, halfClose: true };
  const { code, answers } = await call("Hold", [framed(ACQUIRE, compress), framed(RELEASE)], options);
  expect([code, answers.at(-1)]).toEqual(["0", "released"]);
});

test("a half-close does not overtake messages that wait for their turn", async () => {
  const keepAlives = Array(3_000).fill(framed(encode({ keepAlive: {} })));
  const messages = [framed(ACQUIRE), ...keepAlives, framed(RELEASE)];
  expect(await call("Hold", messages, { halfClose: true })).toMatchObject({ code: "0" });
});

test.for([
  ["inflates past the limit", "gzip", framed(Buffer.alloc(2 ** 21 + 1), gzipSync), "LIMIT_EXCEEDED"],
  ["does not inflate", "gzip", framed(ACQUIRE, (bytes) => bytes), "INVALID_ARGUMENT"],
  ["has an unknown compression", "snappy", framed(ACQUIRE, gzipSync), "INVALID_ARGUMENT"],
])("a message that %s is refused with a reason", async ([, encoding, message, reason]) => {
  expect(await call("Hold", [message], { headers: { "grpc-encoding": encoding } })).toMatchObject({ reason });
});

test("the coordinator ends a call at its deadline, and a distant one does not overflow", async () => {
  const within = (timeout) => ({ headers: { "grpc-timeout": timeout } });
  expect(await call("Hold", [], within("50m"))).toMatchObject({ code: "4", reason: undefined });
  expect(await call("Hold", [framed(ACQUIRE), framed(RELEASE)], within("99999999H"))).toMatchObject({ code: "0" });
});

test("a watch has exactly one request", async () => {
  const empty = framed(Buffer.alloc(0));
  expect(await call("Watch", [], { halfClose: true })).toMatchObject({ reason: "PROTOCOL_VIOLATION" });
  expect(await call("Watch", [empty, empty])).toMatchObject({ reason: "PROTOCOL_VIOLATION" });
});

test("a request that is not gRPC is refused", async () => {
  expect(await call("Hold", [], { headers: { "content-type": "text/plain" } })).toMatchObject({ http: 415 });
});
