// A binary file: "ORD1", then JSON values, each after its length in four bytes.
import { defineFormat } from "inputformat";

export default defineFormat({
  head(bytes) {
    if (bytes.length < 4) return undefined;
    if (bytes.toString("latin1", 0, 3) !== "ORD") throw new Error("this is not an orders file");
    return { end: 4, value: { version: bytes[3] - 0x30 } };
  },
  frame: (bytes, start) => (start + 4 <= bytes.length ? start + 4 + bytes.readUInt32BE(start) : undefined),
  decode: (bytes): unknown => JSON.parse(bytes.toString("utf8", 4)),
});
