import fc from "fast-check";
import { expect, test } from "vitest";
import { MessageBuffer, withPrefix } from "../../src/grpc/framing.ts";

test("messages come out whole and in order, however their bytes are cut", () => {
  const cuts = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
  fc.assert(
    fc.property(fc.array(fc.uint8Array({ maxLength: 100, size: "max" })), cuts, (messages, lengths) => {
      const bytes = Buffer.concat(messages.map(withPrefix));
      const buffer = new MessageBuffer();
      const taken = [];
      for (let at = 0, piece = 0; at < bytes.length; piece++) {
        const end = at + lengths[piece % lengths.length];
        buffer.push(Buffer.from(bytes.subarray(at, end)));
        at = end;
        for (let message = buffer.shift(); message; message = buffer.shift()) taken.push(message);
      }
      expect(taken).toEqual(messages.map((message) => Buffer.from(message)));
    }),
  );
});
