/** Copies the records of files, byte for byte, into larger files. */
import { rm } from "node:fs/promises";
import { type Content, type FileSplit, Prefetcher, publicPath, type ReadOptions } from "@inputformat/core";
import type { FormatEntry, JoinedLayout } from "@inputformat/formats/list";
import { JobError } from "@inputformat/runner";
import { binaryCheck } from "./binary.ts";
import { type JoinedFile, LF, Output } from "./output.ts";
import type { Batch } from "./plan.ts";
import { type Formats, formatsFor, misreadingOf, RawReader } from "./reading.ts";

const CRLF = Buffer.from("\r\n");

export interface Joining extends Pick<Batch, "options" | "isFormatGiven" | "columns"> {
  entry: FormatEntry;
  size: number;
  compress: boolean;
  /** The extension that the joined files will have. */
  extension: string;
  newPath(): string;
  reading: ReadOptions;
}

/** A joined file, or the length of an input that is done. */
export type Step = JoinedFile | number;

/** Joins files that are alike, in their order. Each file is yielded once it is known to read as its inputs do. */
export async function* joinFiles(files: FileSplit[], joining: Joining): AsyncGenerator<Step, undefined> {
  const { entry, isFormatGiven, options, size, compress, newPath, reading } = joining;
  const formats = formatsFor(entry, options);
  let output: Output | undefined;
  const expanded = { stored: 0, content: 0 };
  const prefetcher = Prefetcher.of(formats.input, files, reading);
  try {
    for (const [index, file] of files.entries()) {
      const reader = new RawReader(entry, formats.input, file, {
        ...reading,
        fs: prefetcher?.fileSystemAt(index),
      });
      try {
        let batch = await reader.next();
        const { layout, content } = reader;
        // A compressed file is taken to expand as those before it did.
        const expected = file.length * (content.compression ? expanded.content / expanded.stored || 1 : 1);
        if (output && !(await output.hasRoom(expected, size))) {
          yield* checked(output, formats, joining);
          output = undefined;
        }
        output ??= new Output(newPath(), layout as JoinedLayout, content, compress);
        output.inputs.push(file);
        const refuseBinary = binaryCheck(file.path, entry, isFormatGiven);
        for (; batch; batch = await reader.next()) {
          for (const record of batch) {
            const { bytes, offset, end } = reader.sourceOf(record);
            refuseBinary(bytes, offset ?? 0);
            output.add(bytes, output.terminator ?? lineEndNear(content, end - bytes.length, end));
          }
          if (output.isFull) await output.flush();
        }
        if (content.compression) {
          expanded.stored += file.length;
          expanded.content += content.bytes.size;
        }
      } finally {
        await reader.close();
      }
      yield file.length;
    }
    if (output) yield* checked(output, formats, joining);
  } finally {
    prefetcher?.close();
    await output?.close();
  }
}

/** Yields the output if it reads as its inputs do. Otherwise it joins each half of them by itself. */
async function* checked(output: Output, formats: Formats, joining: Joining): AsyncGenerator<JoinedFile> {
  const joined = await output.finish();
  const misreading = await misreadingOf(
    { ...joined, ...output.contents },
    joining.extension,
    joining.entry,
    formats,
  );
  if (!misreading) return yield joined;
  await rm(joined.file);
  const { inputs } = output;
  if (inputs.length === 1)
    throw new JobError(
      "OUTPUT",
      `${publicPath(inputs[0].path)}: A copy of this file's records would not read as the file does, so nothing was written. Convert it with read --out-file, or leave it out with a glob. A read of the copy says: ${misreading}`,
    );
  const half = Math.ceil(inputs.length / 2);
  for (const some of [inputs.slice(0, half), inputs.slice(half)])
    for await (const step of joinFiles(some, { ...joining, reading: { ...joining.reading, onNotice() {} } }))
      if (typeof step === "object") yield step;
}

/** The last record of a file may have no line end after it, so the one before it counts too. */
function lineEndNear({ bytes }: Content, start: number, end: number): Buffer {
  return [end, start - CRLF.length].some((at) => bytes.view(at, CRLF.length).equals(CRLF)) ? CRLF : LF;
}
