/** Decodes Hadoop's Writable types. */
import { UTF8 } from "@inputformat/core";
import { DataInput } from "./data-input.ts";

/** A key or value of a SequenceFile. Writables other than Text, Int, Long, Bytes and Null are their raw bytes. */
export type Writable = string | number | bigint | Buffer | null;

const DECODERS: Record<string, (input: DataInput) => Writable> = {
  "org.apache.hadoop.io.NullWritable": () => null,
  "org.apache.hadoop.io.IntWritable": (input) => input.int(),
  "org.apache.hadoop.io.BytesWritable": (input) => Buffer.from(input.bytes(input.int())),
  "org.apache.hadoop.io.LongWritable": (input) => {
    const value = input.bytes(8).readBigInt64BE();
    return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  },
  "org.apache.hadoop.io.Text": (input) => {
    const text = UTF8.decode(input.sized());
    if (text === undefined) throw new RangeError("a Text is not in the UTF-8 encoding");
    return text;
  },
};

/** Decodes one Writable of a class, which must take up all its bytes. */
export function decoderFor(className: string): (bytes: Buffer) => Writable {
  if (!Object.hasOwn(DECODERS, className)) return (bytes) => Buffer.from(bytes);
  const decode = DECODERS[className];
  return (bytes) => {
    const input = new DataInput(bytes);
    const value = decode(input);
    if (!input.isAtEnd) throw new RangeError(`a ${className} has bytes left over`);
    return value;
  };
}
