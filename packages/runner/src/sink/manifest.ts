/** `_plan.json`: what an output folder is the output of, and whether another run may go on from it. */
import { type InputSplit, isSameVersion, partsOf, publicJson, publicPath } from "@inputformat/core";
import { hashOf, paramsIdentity } from "../job/identity.ts";
import type { JobSpec } from "../job/load.ts";
import type { Checksum, TaskResult } from "../job/outcome.ts";
import type { OutputChoice } from "../output/choice.ts";
import type { Columns } from "../output/encoder.ts";
import { coverSameFiles, version1Identity } from "./version-1.ts";

export const PLAN = "_plan.json";
/** The version of the folder's layout, of `_plan.json` and of the journals in `_progress`. */
export const FORMAT_VERSION = 3;

/**
 * The parameters that sign a URL, and change each time that it is issued: those of AWS, Google,
 * CloudFront, Azure and OAuth. Their names are common, so they count only beside that scheme's `marker`.
 */
const SIGNING: { marker: string; names: RegExp }[] = [
  { marker: "x-amz-signature", names: /^x-amz-/i },
  { marker: "x-goog-signature", names: /^x-goog-/i },
  {
    marker: "signature",
    names: /^(signature|expires|policy|key-pair-id|awsaccesskeyid|googleaccessid|x-amz-security-token)$/i,
  },
  { marker: "sv", names: /^(sig|s[etpvr]|spr|sk(oid|tid|[tesv]))$/ },
  { marker: "sig", names: /^(sig|expires)$/i },
  { marker: "access_token", names: /^access_token$/i },
];

const UNCOMPARED = ["stamp", "isStream", "checkpoint", "partitions"];

export interface PartRecord extends Checksum, Pick<TaskResult, "records" | "counters"> {
  /** Whether its split had bad records or notices, which only its journal holds. */
  hasReports: boolean;
}

export interface Manifest {
  formatVersion: number;
  /** Hashes of the job's code, of its params, and of the queries of its URLs, which the splits leave out. */
  job: string;
  params: string;
  queries?: string;
  /** How the parts are written. A plan without it has plain JSON Lines. */
  output?: OutputChoice & { columns?: Columns };
  splits: InputSplit[];
  /** Added when the job has succeeded. Parts that do not follow the splits are `files`. */
  parts?: PartRecord[];
  files?: (Checksum & { name: string })[];
  columns?: Columns;
  /** A folder that is appended to has these three members, and no job or splits. */
  extension?: string;
  taken?: TakenFile[];
  nextPart?: number;
}

/** An input file whose records an output has. */
export interface TakenFile {
  /** Where a later run has found it, if that was not at `path`. */
  foundAt?: string;
  /** Its path below the input. */
  name: string;
  path: string;
  size: number;
  tag: string;
  /** A checksum of some of its bytes. It is 0 where the tag serves as one, and a file that no appending run has seen has none. */
  checksum?: number;
  /** The inode of a local file, with its time of birth. */
  inode?: string;
  /** While a local file keeps this, its checksum and inode need no new look. */
  stamp?: string;
}

/** A plan of format version 1 names no output. */
export function outputOf({ output }: Manifest): NonNullable<Manifest["output"]> {
  return output ?? { name: "jsonl", isGzipped: false };
}

export function manifestOf(
  job: string,
  { params }: JobSpec,
  output: Manifest["output"],
  splits: InputSplit[],
): Manifest {
  return {
    formatVersion: FORMAT_VERSION,
    job,
    params: paramsIdentity(params),
    queries: queriesIdentity(splits),
    output,
    splits,
  };
}

/** The splits to go on with from an earlier run, or else what has changed since. */
export function splitsToResume(now: Manifest, earlier: Manifest, spec: JobSpec): InputSplit[] | string {
  const isVersion1 = earlier.formatVersion === 1;
  if (earlier.job !== (isVersion1 ? version1Identity(spec) : now.job)) return "the job has";
  if (earlier.params !== now.params) return "the params have";
  if (!isVersion1 && earlier.queries !== now.queries) return "the query of an input URL has";
  if (JSON.stringify(now.output) !== JSON.stringify(outputOf(earlier)))
    return "the output format or its options have";
  if (areSame(now.splits, earlier.splits)) return now.splits;

  const [parts, savedParts] = [now, earlier].map(({ splits }) => splits.flatMap(partsOf));
  const fullPaths = new Map(parts.map(({ path }) => [publicPath(path), path]));
  const savedPaths = new Set(savedParts.map(({ path }) => path));
  // Files that have only grown are read as far as they were first planned.
  const haveOnlyGrown =
    [parts, savedParts].every((some) => some.length > 0 && some.every(({ version }) => version?.growing)) &&
    savedPaths.size === fullPaths.size &&
    [...savedPaths].every((path) => fullPaths.has(path));
  const areDistinct = fullPaths.size === new Set(parts.map(({ path }) => path)).size;
  if (!areDistinct || !(haveOnlyGrown || (isVersion1 && coverSameFiles(earlier.splits, now.splits))))
    return "the input or its split sizes have";
  for (const part of savedParts) part.path = fullPaths.get(part.path) ?? part.path;
  return earlier.splits;
}

/** Stamps are not compared as text, since a copy of the input on another machine has its own. Checkpoints differ between releases. */
function areSame(now: InputSplit[], saved: InputSplit[]): boolean {
  const [a, b] = [now, saved].map((splits) =>
    JSON.stringify(JSON.parse(publicJson(splits)), (key, value) =>
      UNCOMPARED.includes(key) ? undefined : value,
    ),
  );
  const savedParts = saved.flatMap(partsOf);
  return (
    a === b &&
    now
      .flatMap(partsOf)
      .every(({ version }, index) => !version || isSameVersion(version, savedParts[index].version))
  );
}

function queriesIdentity(splits: InputSplit[]): string {
  const urls = new Set<string>();
  JSON.stringify(splits, (_, item) => {
    const url = typeof item === "string" && publicPath(item) !== item && URL.parse(item);
    const query = url ? unsignedQuery(url.searchParams) : [];
    if (query.length > 0) urls.add(JSON.stringify([publicPath(item), query]));
    return item;
  });
  return hashOf([...urls]);
}

function unsignedQuery(query: URLSearchParams): [string, string][] {
  const schemes = SIGNING.filter(({ marker }) =>
    [...query.keys()].some((name) => name.toLowerCase() === marker),
  );
  return [...query].filter(([name]) => !schemes.some(({ names }) => names.test(name)));
}
