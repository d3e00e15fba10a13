/** Avro's container file: a header with the schema, and blocks that each end in the header's sync mark. */
import zlib from "node:zlib";
import {
  bzip2,
  damaged,
  expandsTooFar,
  type Field,
  fieldPicker,
  type Head,
  InputError,
  inflateWhole,
  type PickFields,
  quoted,
  snappyHeader,
  wantsText,
  xz,
} from "@inputformat/core";
import type { FormatDefinition, FoundHead, FrameContext } from "../custom/definition.ts";
import { bindFields } from "../fields/outline.ts";
import { oldCalendarOf } from "../shared/calendar.ts";
import { withFiniteNumbers } from "../shared/parse-json.ts";
import { type BlockDecoder, batchesOf, type Sized } from "../shared/room.ts";
import { zstdBlock } from "../shared/zstd-block.ts";
import { unsnappy } from "../snappy/kernel.ts";
import { columnTypesOf } from "./column-types.ts";
import { AvroInput, RanOut } from "./input.ts";
import { outlineOf } from "./outline.ts";
import { type Read, readerOf, type Schema } from "./schema.ts";

const MAGIC = "Obj\x01";
const SYNC_BYTES = 16;
/** A block may hold this many values more than it has bytes. */
const EMPTY_VALUES = 2 ** 22;

type Decompress = (bytes: Buffer, limit: number) => Buffer;

const CODECS = new Map<string, Decompress>([
  ["null", (bytes) => bytes],
  ["deflate", (bytes, limit) => inflateWhole("deflate", zlib.inflateRawSync, bytes, limit)],
  ["snappy", checkedSnappy],
  ["bzip2", bzip2.whole],
  ["xz", xz.whole],
  ["zstandard", zstdBlock],
]);

interface Header {
  sync: Buffer;
  decompress(bytes: Buffer): Buffer;
  /** This must have finished before `decompress` is called. */
  loadCodec: (() => Promise<void>) | undefined;
  read: Read;
  pick: PickFields | undefined;
  table: Pick<Head<unknown, unknown>, "columns" | "typeOf">;
}

/** Defines Avro's header and framing. `decodeBlock` does the decoding. */
export function avroDefinition(
  fields: Field[] | undefined,
  limit: number,
): FormatDefinition<unknown, Header> {
  return {
    name: "Avro",
    framing: "1",
    alignsAnywhere: true,
    head: (bytes) => unlessShort(() => readHeader(new AvroInput(bytes), fields, limit)),
    frame: (bytes, start, atEnd, { sync }) => {
      const end = unlessShort(() => blockEnd(new AvroInput(bytes, start), sync));
      // The blocks before a cut-off one are delivered first, and the next chunk then starts with it.
      if (atEnd && (end === undefined || (end > bytes.length && end - start <= limit)) && start === 0)
        throw new InputError(
          "TRUNCATED",
          "The file ends inside the Avro block that starts here. Get a complete copy of it.",
        );
      return end;
    },
    align(bytes, { sync }) {
      const at = bytes.lastIndexOf(sync);
      return at < 0 ? undefined : at + SYNC_BYTES;
    },
  };
}

/** Gives `undefined` if more bytes are needed. */
function unlessShort<T>(read: () => T): T | undefined {
  return orDamaged(() => {
    try {
      return read();
    } catch (cause) {
      if (cause instanceof RanOut) return undefined;
      throw cause;
    }
  });
}

function orDamaged<T>(read: () => T): T {
  try {
    return read();
  } catch (cause) {
    if (cause instanceof InputError) throw cause;
    throw new InputError(
      "INVALID_AVRO",
      `The Avro file is damaged here: ${(cause as Error).message}. Get a sound copy of it.`,
    );
  }
}

function readHeader(input: AvroInput, given: Field[] | undefined, limit: number): FoundHead<Header> {
  if (!MAGIC.startsWith(input.bytes.toString("latin1", 0, MAGIC.length)))
    throw new InputError(
      "INVALID_AVRO",
      "This is not an Avro container file, since it does not start as one. Check `format`.",
    );
  input.pass(MAGIC.length);
  input.budget = EMPTY_VALUES;
  const metadata = readerOf({ type: "map", values: "bytes" })(input) as Record<string, Buffer | undefined>;
  const sync = input.take(SYNC_BYTES);
  const codec = String(metadata["avro.codec"] ?? "null");
  const decompress = CODECS.get(codec);
  if (!decompress)
    throw new InputError(
      "UNSUPPORTED",
      `The Avro codec ${quoted(codec)} cannot be read. Write the file again with one of: ${[...CODECS.keys()].join(", ")}.`,
    );
  // Python writes a default of NaN as it is, though that is not JSON.
  const schema = JSON.parse(withFiniteNumbers(String(metadata["avro.schema"])));
  const { fields, notices } = given ? bindFields(given, outlineOf(schema)) : {};
  const properties = new Map(Object.entries(metadata).map(([key, value]) => [key, String(value)]));
  const read = readerOf(schema, {
    wanted: fields?.every(({ steps }) => steps.length > 0)
      ? new Set(fields.map(({ steps }) => steps[0]))
      : undefined,
    keepsText: fields?.some(wantsText),
    calendar: oldCalendarOf(properties, "INVALID_AVRO"),
  });
  return {
    end: input.at,
    value: {
      sync,
      decompress: (bytes) => decompress(bytes, limit),
      loadCodec: codec === "xz" ? xz.load : undefined,
      read,
      pick: fields && fieldPicker(fields),
      table: tableOf(schema, fields),
    },
    notices,
  };
}

/** A field that takes a whole column has that column's type. */
function tableOf(schema: Schema, fields: Field[] | undefined): Header["table"] {
  const types = columnTypesOf(schema);
  if (!fields) return types.size > 0 ? { columns: [...types.keys()], typeOf: (name) => types.get(name) } : {};
  const whole = new Map(
    fields.map(({ name, steps }) => [name, steps.length === 1 ? types.get(steps[0]) : undefined]),
  );
  return { columns: [...whole.keys()], typeOf: (name) => whole.get(name) };
}

function blockEnd(input: AvroInput, sync: Buffer): number {
  const count = input.count();
  const size = input.count();
  if (count < 0 || size < 0) throw new Error("a block has a negative size");
  const end = input.at + size + SYNC_BYTES;
  if (end <= input.bytes.length && !input.bytes.subarray(end - SYNC_BYTES, end).equals(sync))
    throw new Error("a block does not end in the sync mark");
  return Math.min(end, Number.MAX_SAFE_INTEGER);
}

export function* decodeBlock(bytes: Buffer, { head }: FrameContext<Header>): Generator<Sized<unknown>> {
  const { decompress, read, pick } = head;
  const batches = orDamaged(() => {
    const block = new AvroInput(bytes);
    const count = block.count();
    const content = decompress(block.sized());
    return batchesOf(count, () => blockDecoder(content, count, read));
  });
  let index = 0;
  for (const { values, size } of batches)
    yield { values: pick ? values.map((row) => pick(row, index++)) : values, size };
}

function blockDecoder(content: Buffer, count: number, read: Read): BlockDecoder<unknown> {
  const input = new AvroInput(content);
  input.budget = content.length + EMPTY_VALUES - count;
  if (input.budget < 0) throw new Error("a block counts more records than it can hold");
  const decoder = {
    size: 0,
    read(): unknown {
      input.spent = 0;
      const value = read(input);
      decoder.size = input.spent;
      return value;
    },
    finish(): void {
      if (input.at < content.length) throw new Error("a block holds more than its count says");
    },
  };
  return decoder;
}

/** Avro's Snappy block is raw Snappy, followed by the CRC-32 of its content. */
function checkedSnappy(bytes: Buffer, limit: number): Buffer {
  try {
    const { length } = snappyHeader(bytes);
    if (length > limit) throw expandsTooFar(limit);
    const content = Buffer.allocUnsafe(length);
    unsnappy(bytes.subarray(0, -4), content);
    if (zlib.crc32(content) !== bytes.readUInt32BE(bytes.length - 4))
      throw new Error("its checksum is wrong");
    return content;
  } catch (error) {
    throw damaged("Snappy", error);
  }
}
