/** Makes the encoder for a choice of output. */
import type { BlockOutputFormat, OutputFormat } from "@inputformat/core";
import type { Job } from "../job/define.ts";
import type { Host } from "../job/host.ts";
import { BlockEncoder } from "./block-encoder.ts";
import { formatOf, type OutputChoice } from "./choice.ts";
import type { Encoder } from "./encoder.ts";
import { PlainEncoder } from "./plain-encoder.ts";
import { SpillEncoder } from "./spill.ts";

/** The encoder of a task's values. */
export async function encoderFor(host: Host, job: Job, choice: OutputChoice): Promise<Encoder> {
  const encoder = await fileEncoderOf(formatOf(host, job, choice), choice);
  return choice.partSize === undefined ? encoder : new SpillEncoder(encoder);
}

/** The encoder of a format's files. */
export async function fileEncoderOf(
  format: OutputFormat | BlockOutputFormat,
  choice: OutputChoice,
): Promise<Encoder> {
  return "encode" in format
    ? new PlainEncoder(format, choice)
    : new BlockEncoder(format, await format.load(), choice);
}
