/** Compares plans of one input on a simulated cluster. */
import {
  CombineFileInputFormat,
  checkGiven,
  checkNames,
  checkOption,
  checkSizes,
  FileInputFormat,
  type Input,
  InputError,
  type InputSplit,
  isUrl,
  type ListOptions,
  listFiles,
  OptionError,
  withoutUndefined,
} from "@inputformat/core";
import { FORMATS, type FormatEntry, VALUE_OPTIONS } from "@inputformat/formats/list";
import { MiniHdfs, OverlayFileSystem } from "@inputformat/hdfs";
import type { JobOptions, JobSource } from "@inputformat/runner";
import {
  type ComparedPlan,
  describeStudy,
  ENGINES,
  type EngineName,
  type Model,
  type PlanSettings,
  planWith,
  renderPage,
  study,
  survey,
} from "@inputformat/tuning";
import { runJob } from "./jobs.ts";

/** The options of `comparePlans`. Any of the plan settings adds that plan to the others. */
export interface CompareOptions
  extends ListOptions,
    PlanSettings,
    Pick<JobOptions, "workers" | "params" | "format"> {
  /** Whose planning, codecs and costs to simulate. Default: "hadoop". */
  engine?: EngineName;
  /** Parameters of the simulation. */
  model?: Partial<Model>;
  /** Also runs each plan for real: `true` reads its records in this thread, and a job runs over it. */
  measure?: boolean | JobSource;
  /** Also makes the report page. */
  html?: boolean;
  /** Also gives the splits of the plan with this name. */
  splitsOf?: string;
  /** Flags that name the cluster and the input, to add to each plan's own. */
  flags?: string[];
  /** Flags that say how to read the files, to add to every command. */
  formatFlags?: string[];
  /** @internal Rewrites the options that a reason names as the command's flags. */
  reword?(reason: string): string;
}

/** What `comparePlans` resolves to. */
export interface Comparison {
  /** The input and the cluster, in a sentence. */
  summary: string;
  engine: EngineName;
  /** What the simulation takes in, and what it leaves out. */
  modelled: string;
  /** The default plan comes first. Exactly one is recommended. */
  plans: ComparedPlan[];
  /** The verdict, and then any other findings. Each command in one stands indented on a line of its own. */
  advice: string[];
  html?: string;
  splits?: InputSplit[];
}

const MOST_INPUTS = 8;
const MOST_LOOKED_AT = 50_000;

const OPTION_NAMES = [
  "combine",
  "minSize",
  "maxSize",
  "numSplits",
  "minSizePerNode",
  "minSizePerRack",
  "fs",
  "recursive",
  "growing",
  "onNotice",
  "signal",
  "engine",
  "model",
  "measure",
  "workers",
  "params",
  "format",
  "html",
  "splitsOf",
  "flags",
  "formatFlags",
  "reword",
];

export async function compare(
  given: FileInputFormat | CombineFileInputFormat,
  input: Input,
  options: CompareOptions,
): Promise<Comparison> {
  const format = given instanceof CombineFileInputFormat ? given.inner : given;
  checkGiven(
    "format",
    format,
    format instanceof FileInputFormat,
    "a file format, such as new TextInputFormat()",
  );
  checkNames(options, OPTION_NAMES);
  // Sizes that a format was made with are the user's own plan, and do not change the default one.
  const { pools, ...made } =
    given instanceof CombineFileInputFormat
      ? { combine: true, ...given.combineOptions }
      : { ...format.formatOptions, pools: undefined };
  if (pools)
    throw new OptionError(
      "Plans with `pools` cannot be compared. Compare the files of each pool by themselves.",
    );
  const { combine, minSize, maxSize, numSplits, minSizePerNode, minSizePerRack }: PlanSettings = {
    ...made,
    ...withoutUndefined(options),
  };
  const {
    recursive,
    signal,
    measure,
    model,
    flags: clusterFlags = [],
    formatFlags = [],
    reword = String,
    engine = "hadoop",
  } = options;
  checkOption("engine", engine, Object.hasOwn(ENGINES, engine), Object.keys(ENGINES).join(" or "));
  const flags = [...clusterFlags, ...formatFlags];
  checkSizes({ minSize, maxSize, numSplits });
  if (measure && options.fs?.hasData === false)
    throw new OptionError("A listing has no data, so leave out `measure`.");
  const files = await format.listFiles(input, options);
  const stream = files.find(({ type }) => type === "stream");
  if (stream)
    throw new InputError("NOT_A_FILE", "A stream has only one plan. Save it to a file first.", {
      path: stream.path,
    });

  const paths = [input].flat().map(String);
  const own = options.fs && (await survey(files, options.fs, paths));
  const hasCluster = own !== undefined && own.nodes.size > 0;
  const fs = hasCluster && options.fs ? options.fs : new OverlayFileSystem({ fs: options.fs });
  const surveyed = hasCluster ? own : await survey(files, fs, paths);
  const isReadable = fs.hasData !== false && !(options.fs instanceof MiniHdfs);
  const result = await study(format, input, surveyed, {
    fs,
    engine: ENGINES[engine],
    source: {
      paths,
      formatFlags,
      isReadable,
      tryCompact: isReadable
        ? (compress) => tryCompact(format, paths, formatFlags, { compress, signal }, reword)
        : undefined,
    },
    model,
    recursive,
    signal,
    yours: { combine, minSize, maxSize, numSplits, minSizePerNode, minSizePerRack },
    // Combining goes by hosts, so such a plan needs the same cluster to come out the same.
    otherFlags: (settings) =>
      settings.combine && !hasCluster && surveyed.hasHosts
        ? [...flags, "--nodes", String(Object.keys(fs.racks ?? {}).length)]
        : flags,
  });
  const plans = result.trials.map(({ plan }) => plan);
  const listed = result.trials.find(({ plan }) => plan.name === options.splitsOf);
  checkOption(
    "splitsOf",
    options.splitsOf,
    listed !== undefined,
    `one of these plans: ${plans.map(({ name }) => name).join(", ")}`,
  );

  if (measure) {
    const job = measure === true ? { format, map() {} } : measure;
    // The recommended plan runs once beforehand, so that the first plan does not pay for filling the page cache.
    const warmUp = result.trials.filter(({ plan }) => plan.recommended);
    for (const { plan, splits: simulated } of [...warmUp, ...result.trials]) {
      const startedAt = performance.now();
      // Any range of a file reads right, so an engine's own splits can be run as they are.
      const splits = plan.settings
        ? await planWith(format, input, plan.settings, { fs, recursive, signal, onNotice() {} })
        : simulated;
      if (splits.length === 0) continue;
      const { records } = await runJob(job, splits, {
        fs,
        signal,
        onNotice() {},
        workers: options.workers,
        params: options.params,
        format: options.format,
      });
      plan.records = records;
      plan.measuredSeconds = (performance.now() - startedAt) / 1000;
    }
  }
  return {
    summary: describeStudy(result),
    engine,
    modelled: result.engine.modelled,
    plans,
    advice: result.advice.map(({ text, commands = [] }) => [text, ...commands].join("\n  ")),
    ...(options.html && { html: renderPage(result) }),
    ...(listed && { splits: listed.splits }),
  };
}

/** Plans the advised `compact`. That looks at the top of every file, so it is done only for local ones, and not for very many. */
async function tryCompact(
  format: FileInputFormat,
  paths: string[],
  formatFlags: string[],
  planning: { compress: boolean; signal?: AbortSignal },
  reword: (reason: string) => string,
): Promise<number | string | undefined> {
  const own = FORMATS.find(
    (entry) => (entry.joiner ?? entry.copier) && entry.create({}).constructor === format.constructor,
  );
  const isNamed = formatFlags.some((word) => /^(-f|--format)/.test(word));
  if (isNamed && !own)
    return "It joins only text, CSV, JSON Lines and Parquet. Convert them with inputformat read --out --part-size.";
  if (paths.length > MOST_INPUTS || paths.some(isUrl)) return undefined;
  const { countJoined } = await import("./compact/compact.ts");
  const optionsOf = ({ flags }: FormatEntry): object =>
    Object.fromEntries(
      Object.entries(format.formatOptions).filter(([name]) => name in flags && !VALUE_OPTIONS.includes(name)),
    );
  try {
    let count = 0;
    for (const path of paths) {
      const files = await listFiles(path, { onNotice() {} });
      if (files.length > MOST_LOOKED_AT) return undefined;
      // Text is also what a plan takes when no format is given.
      count += await countJoined(path, files, {
        ...planning,
        format: own === FORMATS[0] && !isNamed ? undefined : own?.name,
        optionsOf,
      });
    }
    return count;
  } catch (error) {
    if (error instanceof OptionError) return undefined;
    if (!(error instanceof InputError)) throw error;
    const { path, reason } =
      error.path === undefined && error.cause instanceof InputError ? error.cause : error;
    return `${path ? `${path}: ` : ""}${reword(reason)}`;
  }
}
