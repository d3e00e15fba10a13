/** Reads what an earlier run has left in an output folder, and says how much of it can be trusted. */
import { existsSync } from "node:fs";
import { haveChanged } from "../job/load.ts";
import type { Checksum, TaskResult } from "../job/outcome.ts";
import type { Columns } from "../output/encoder.ts";
import { checksumOf } from "./durable-file.ts";
import { type OutputFolder, partName, SUCCESS, TEMPORARY } from "./folder.ts";
import { checkJournal, journalName } from "./journal.ts";
import { FORMAT_VERSION, type Manifest, PLAN } from "./manifest.ts";
import { attempt } from "./owner.ts";
import { looksWhole } from "./version-1.ts";

/** A split that an earlier run has finished. */
export interface FinishedSplit extends Pick<TaskResult, "records" | "counters"> {
  hasReports: boolean;
  hasJournal: boolean;
  columns: Columns | undefined;
  /** Left out for a fold, and for a split that emitted nothing. */
  part: Checksum | undefined;
}

/** Refuses a folder that is neither empty nor one to resume. */
export async function earlierManifest(
  folder: OutputFolder,
  mayResume: boolean,
): Promise<Manifest | undefined> {
  const names = await folder.names();
  if (names.every((name) => mayResume && name === TEMPORARY)) return undefined;
  const manifest = mayResume ? await readManifest(folder) : undefined;
  if (manifest?.taken)
    throw folder.refusal("This folder is appended to. Give `append: true` in place of `resume: true`.");
  if (manifest) return manifest;
  const orElse = names.includes(SUCCESS)
    ? "`append: true` to add to it"
    : "`resume: true` to go on from its parts";
  throw folder.refusal(
    `The output folder is not empty. Remove it, or give \`out\` a new one${names.includes(PLAN) ? `, or set ${orElse}` : ""}.`,
  );
}

export async function readManifest(folder: OutputFolder): Promise<Manifest | undefined> {
  const text = await folder.text(PLAN);
  if (text === undefined) return undefined;
  const manifest = attempt(() => JSON.parse(text));
  if (manifest?.formatVersion > FORMAT_VERSION)
    throw folder.refusal(
      `Its format version ${manifest.formatVersion} is newer than this release reads. Upgrade inputformat.`,
    );
  if (!Array.isArray(manifest?.splits))
    throw folder.refusal("Its _plan.json is damaged. Remove the folder, and run again.");
  return manifest;
}

export async function wasCompleted(
  folder: OutputFolder,
  { parts = [], files, splits }: Manifest,
  extension: string,
): Promise<boolean> {
  if (!(await folder.has(SUCCESS))) return false;
  const all =
    files ?? parts.map((part, index) => ({ ...part, name: partName(index, splits.length, extension) }));
  return !(await folder.forEach(all, (part) => folder.isWhole(part.name, part))).includes(false);
}

/** Counts a split as finished if its journal, and its part unless the job is a fold, are sound. Any other is run again. */
export async function finishedSplit(
  folder: OutputFolder,
  { formatVersion, parts }: Manifest,
  index: number,
  part: string | undefined,
): Promise<FinishedSplit | undefined> {
  const journal = await checkJournal(folder, journalName(index));
  if (journal && (await haveChanged(journal.result.imports ?? {}))) return undefined;
  // A job that succeeded has no journals, and its plan records the parts.
  const recorded = parts?.[index]?.hasReports ? undefined : parts?.[index];
  const { records = 0, counters } = journal?.result ?? recorded ?? {};
  const finished = {
    records,
    counters,
    hasReports: journal?.hasReports ?? false,
    hasJournal: journal !== undefined,
    columns: journal?.result.columns,
    part: undefined,
  };
  if (!part || journal?.result.isEmpty) return journal && finished;
  const expected = journal?.result.part ?? recorded;
  if (expected) return (await folder.isWhole(part, expected)) ? { ...finished, part: expected } : undefined;
  const path = folder.at(part);
  const isUnchecked =
    formatVersion === 1 && (journal || !existsSync(folder.at(journalName(index)))) && existsSync(path);
  return isUnchecked && (await looksWhole(path)) ? { ...finished, part: await checksumOf(path) } : undefined;
}
