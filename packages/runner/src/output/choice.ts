/** Chooses the format of a job's output, from its options, its own `output`, and the name of its file. */
import {
  type BlockOutputFormat,
  contentExtensionOf,
  extensionOf,
  isCompressed,
  type Notice,
  noticeOf,
  OptionError,
  type OutputFormat,
  quoted,
} from "@inputformat/core";
import type { Job } from "../job/define.ts";
import type { Host } from "../job/host.ts";

const GZIP = /\.gz$/i;
const OTHER_EXTENSIONS: Record<string, string> = {
  ".ndjson": ".jsonl",
  ".jsonlines": ".jsonl",
  ".tab": ".tsv",
  ".log": ".txt",
};

/** The format and the layout of an output, as JSON for the workers. */
export interface OutputChoice {
  /** The name of a built-in format. Without one, the job's own `output` serves. */
  name?: string;
  isGzipped: boolean;
  partitionBy?: readonly string[];
  /** If it is set, the parts are gathered from spills, and do not follow the splits. */
  partSize?: number;
}

export interface ChoiceOptions {
  outFormat?: string;
  outFile?: string;
  partitionBy?: string | readonly string[];
  partSize?: number;
  append?: boolean;
}

const DEFAULT_PART_SIZE = 2 ** 27;

export function chooseOutput(host: Host, job: Pick<Job, "output">, options: ChoiceOptions): OutputChoice {
  const { partitionBy, append, partSize = partitionBy || append ? DEFAULT_PART_SIZE : undefined } = options;
  const choice = chooseFormat(host, job, options);
  const format = formatOf(host, job, choice);
  if (choice.isGzipped && !("encode" in format))
    throw new OptionError(
      `A ${format.extension} file is compressed inside, and no reader takes one with .gz after it. Leave that out.`,
    );
  return { ...choice, partitionBy: partitionBy === undefined ? undefined : [partitionBy].flat(), partSize };
}

function chooseFormat(
  host: Host,
  job: Pick<Job, "output">,
  { outFormat, outFile = "" }: ChoiceOptions,
): OutputChoice {
  const isGzipped = GZIP.test(outFormat ?? "") || GZIP.test(outFile);
  if (isCompressed(outFile) && !GZIP.test(outFile))
    throw new OptionError(`Output cannot be compressed as ${extensionOf(outFile)}. End \`outFile\` in .gz.`);
  const asked = outFormat?.replace(GZIP, "").toLowerCase();
  const own = job.output;
  if (own && asked === undefined) checkFitsName(host, own, outFile);
  if (own && (asked === undefined || `.${asked}` === own.extension.toLowerCase())) return { isGzipped };
  const names = Object.keys(host.outputFormats);
  const extension = contentExtensionOf(outFile);
  const name = asked ?? (extension ? nameByExtension(host, extension) : names[0]);
  if (name !== undefined && names.includes(name)) return { name, isGzipped };
  const unknown =
    asked === undefined
      ? `No output format has the extension ${extension}`
      : `There is no output format ${quoted(asked)}`;
  throw new OptionError(
    `${unknown}. Give \`outFormat\` one of ${names.join(", ")}, with .gz after it if wanted.`,
  );
}

/** Refuses to write a job's own format under a name by which readers would take it for another. */
function checkFitsName(host: Host, { extension }: { extension: string }, outFile: string): void {
  const named = contentExtensionOf(outFile);
  const kindOf = (some: string): string | undefined => host.kindOfFile(OTHER_EXTENSIONS[some] ?? some);
  const [own, other] = [extension.toLowerCase(), named].map(kindOf);
  const [ownOutput, otherOutput] = [extension.toLowerCase(), named].map((some) =>
    nameByExtension(host, some),
  );
  // Most formats are text, so a name that says only that misleads no reader.
  if (!extension || !other || other === "text") return;
  if (own === other && (!ownOutput || !otherOutput || ownOutput === otherOutput)) return;
  const orOther = otherOutput ? `, or ${otherOutput} to write that instead` : "";
  throw new OptionError(
    `The job's \`output\` writes ${extension}, but ${outFile} would be read as ${named}. End \`outFile\` in ${extension}, or give \`outFormat\` ${extension.slice(1)} to keep this name${orOther}.`,
  );
}

export function formatOf(
  host: Host,
  job: Pick<Job, "output">,
  { name }: OutputChoice,
): OutputFormat | BlockOutputFormat {
  return name === undefined ? (job.output as OutputFormat) : host.outputFormats[name];
}

function nameByExtension({ outputFormats }: Host, extension: string): string | undefined {
  return Object.keys(outputFormats).find(
    (name) => outputFormats[name].extension === (OTHER_EXTENSIONS[extension] ?? extension),
  );
}

/** The notice for an `out` that is named as a file is, if it is. */
export function folderNotice(host: Host, out: string): Notice | undefined {
  if (!isCompressed(out) && !nameByExtension(host, extensionOf(out))) return undefined;
  const reason =
    "`out` makes a folder of parts, whatever its name. For one file, use `outFile`. If a folder is meant, end the name with a slash.";
  return noticeOf("OUT_IS_A_FOLDER", reason, out);
}
