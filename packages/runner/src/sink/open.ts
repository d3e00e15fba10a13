/** Chooses the sink of a run, and the form of its output. */
import {
  type Column,
  checkOption,
  type FileSystem,
  type Input,
  type InputSplit,
  isUrl,
  type NoticeHandler,
  OptionError,
} from "@inputformat/core";
import type { Job } from "../job/define.ts";
import type { Host } from "../job/host.ts";
import type { JobSpec } from "../job/load.ts";
import { type ChoiceOptions, chooseOutput, folderNotice } from "../output/choice.ts";
import { encoderFor } from "../output/encoders.ts";
import { type OutputForm, OutputSink } from "./sink.ts";

export interface SinkOptions extends ChoiceOptions {
  out?: string;
  resume?: boolean;
  fs?: FileSystem;
  /** The file system of an output that is a URL, if the run was given one that can write. */
  outFs?: FileSystem;
  /** The columns of an output that is a table. */
  columns?: readonly string[];
  /** The keys of every value, if the caller knows them. */
  keys?: readonly Column[];
  /** Whether the job emits the records themselves, so that a table's header gives the columns. */
  keepsColumns?: boolean;
  onNotice: NoticeHandler;
}

/** What a sink is chosen for. */
interface SinkSetting {
  host: Host;
  spec: JobSpec;
  job: Job;
  input: Input | readonly InputSplit[];
}

/** Without `out` and `outFile`, the caller gets values, or with `asBytes` their bytes. */
export async function sinkFor(
  setting: SinkSetting,
  options: SinkOptions,
  asBytes: boolean,
): Promise<OutputSink> {
  const { host, job, spec, input } = setting;
  const { out, outFile, outFs, fs, resume = false, append, columns, onNotice } = options;
  if (!asBytes && (out ?? outFile) === undefined) return new OutputSink({});
  const form = await formOf(setting, options);
  if (outFile !== undefined) return fileSinkFor(form, outFile, outFs);
  if (out === undefined) return new OutputSink(form);
  const notice = folderNotice(host, out);
  if (notice) await onNotice(notice);
  const folder = await (await import("./folders.ts")).folderAt(out, outFs);
  const settings = { folder, resume, job, spec, givenColumns: columns };
  if (append) return new (await import("./append-sink.ts")).AppendSink(form, settings, { input, fs });
  if (form.encoder?.choice.partSize)
    return new (await import("./gathering-sink.ts")).GatheringSink(form, settings);
  return new (await import("./folder-sink.ts")).FolderSink(form, settings);
}

async function formOf({ host, job }: SinkSetting, options: SinkOptions): Promise<OutputForm> {
  const { columns, keys, keepsColumns } = options;
  const encoder = await encoderFor(host, job, chooseOutput(host, job, options));
  checkOption(
    "outColumns",
    columns,
    encoder.hasColumns,
    "left out unless the output is a table, such as CSV",
  );
  const typed = encoder.given ?? keys;
  const known = columns?.map((name) => typed?.find((column) => column.name === name) ?? { name }) ?? typed;
  return { encoder, known, takesHeader: keepsColumns && encoder.hasColumns };
}

async function fileSinkFor(form: OutputForm, path: string, fs: FileSystem | undefined): Promise<OutputSink> {
  if (!isUrl(path)) return new (await import("./file-sink.ts")).FileSink(form, path);
  const [, parent, name] = /^(.*?\/\/.+)\/([^/]+)$/s.exec(path) ?? [];
  const folder = await (await import("./folders.ts")).folderAt(parent ?? path, fs, name);
  if (!name) throw new OptionError(`${path} is a folder. Give \`outFile\` the name of a file.`);
  return new (await import("./object-sink.ts")).ObjectSink(form, folder, name);
}
