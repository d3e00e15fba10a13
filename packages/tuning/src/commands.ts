/** Whole commands for a user to copy. */
import { resolve } from "node:path";
import { GLOB_CHARACTERS, isCompressed, nameOf, publicPath, shellWord } from "@inputformat/core";
import type { Engine } from "./engines/engine.ts";
import type { ComparedPlan } from "./figures.ts";
import { commonFolder, type Survey, sum } from "./survey.ts";

/** How the user has named the input. */
export interface Source {
  paths: string[];
  formatFlags: string[];
  /** Whether the paths lead to the files without the flags of a cluster. */
  isReadable: boolean;
  /** How many files `compact` would make, or a sentence on why it would refuse, where a look at their headers can tell. */
  tryCompact?(compress: boolean): Promise<number | string | undefined>;
}

/** More inputs than this are not written out. */
const MAX_INPUTS = 8;

/** The commands that give a plan: in the engine, if that takes any settings, and here. */
export function planCommands(
  { engineSettings, flags }: ComparedPlan,
  engine: Engine,
  { paths }: Source,
): string[] {
  const inputs = paths.length > MAX_INPUTS ? ["INPUT..."] : paths.map(asArgument);
  return [
    ...(Object.keys(engineSettings).length > 0 ? [lineOf(engine.command(engineSettings))] : []),
    ...(flags ? [lineOf(["inputformat", "plan", ...inputs, ...flags])] : []),
  ];
}

/** The commands that join the files, and a sentence on anything that must be done before them. */
export function compactCommands(
  survey: Survey,
  { paths, formatFlags, isReadable }: Source,
): { commands: string[]; first?: string } {
  const run = (input: string, out: string): string =>
    lineOf([
      "inputformat",
      "compact",
      asArgument(input),
      asArgument(`${out}-compacted`),
      "--size",
      "128M",
      ...(isMostlyCompressed(survey) ? ["--compress"] : []),
      ...formatFlags,
    ]);
  const isInS3 = (path: string): boolean => /^s3[an]?:\/\/./i.test(path);
  const namesFolders = paths.length <= MAX_INPUTS && paths.length < survey.files.length;
  if (isReadable && namesFolders && paths.every((path) => isInS3(path) || !path.includes("://"))) {
    // The output must lie outside the input, so it stands beside the folder in which a pattern starts.
    const outOf = (path: string): string => {
      const folder = path.replace(new RegExp(`[^/]*${GLOB_CHARACTERS.source}.*`, "s"), "");
      return isInS3(path) ? nameOf(folder.replace(/\/+$/, "")) : resolve(folder);
    };
    const outs = paths.map(outOf);
    return {
      commands: paths.map((path, index) =>
        run(path, outs.indexOf(outs[index]) === index ? outs[index] : `${outs[index]}-${index + 1}`),
      ),
    };
  }
  const folder = commonFolder(survey).replace(/(?<=.)[/\\]$/, "");
  const name = nameOf(folder) || "files";
  const isWholeListing = !isReadable && paths.join() === "/";
  if (isWholeListing && isInS3(folder)) return { commands: [run(folder, name)] };
  if (isWholeListing && survey.isObjectStore && folder.startsWith("/"))
    return {
      commands: [run(`s3://BUCKET${folder}`, name)],
      first: "Put the bucket's name in place of BUCKET.",
    };
  return { commands: [run("files", "files")], first: "First copy them into a local folder named files." };
}

/** Whether most of the bytes are compressed. The joined files must then be too, or there would be several times as many. */
export function isMostlyCompressed({ files, bytes }: Survey): boolean {
  return 2 * sum(files, ({ path, length }) => (isCompressed(path) ? length : 0)) > bytes;
}

function asArgument(path: string): string {
  return publicPath(path).replace(/^-/, "./-");
}

function lineOf(words: string[]): string {
  return words.map(shellWord).join(" ");
}
