/** Copies the rows of typed files of one schema into one file. Values are taken as they are stored, so none changes. */
import { type FileSplit, Prefetcher } from "@inputformat/core";
import type { FormatEntry } from "@inputformat/formats/list";
import { DurableFile, fileEncoderOf, writeAll } from "@inputformat/runner/sink";
import type { Joining, Step } from "./join.ts";

export async function* copyRows(files: FileSplit[], joining: Joining): AsyncGenerator<Step, undefined> {
  const { entry, options, columns = [], compress, newPath, reading } = joining;
  const copier = entry.copier as NonNullable<FormatEntry["copier"]>;
  const format = entry.create(copier.asStored(options, []));
  const encoder = await fileEncoderOf(copier.output(compress), { isGzipped: false });
  const [buffer, joiner] = [encoder.buffer(columns), encoder.joiner()];
  const file = new DurableFile(newPath(), { isChecked: false });
  const prefetcher = Prefetcher.of(format, files, reading);
  const flush = async (): Promise<void> => {
    const fragment = buffer.take(true);
    if (fragment.length > 0) await writeAll(file, await joiner.add(fragment, columns));
  };
  let records = 0;
  try {
    for (const [index, split] of files.entries()) {
      const reader = format.createRecordReader(split, { ...reading, fs: prefetcher?.fileSystemAt(index) });
      for await (const batch of reader.batches()) {
        for (const { value } of batch) if (buffer.add(value)) await flush();
        records += batch.length;
      }
      yield split.length;
    }
    await flush();
    await writeAll(file, await joiner.end(columns));
    yield { ...(await file.finish()), records };
  } finally {
    prefetcher?.close();
    await file.close();
  }
}
