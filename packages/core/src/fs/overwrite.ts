/** Keeps a file that is to be written from being one that is read. */
import { readlinkSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { OptionError } from "../base/errors.ts";
import { storedPathOf } from "./archives.ts";
import { followLinks } from "./local.ts";

/** Linux follows this many links, and then takes them for a loop. */
const MAX_LINKS = 40;

/** Throws if `target`, which `option` names, holds one of the inputs, under any of its names. */
export function refuseOverwrite(option: string, target: string, inputs: () => Iterable<string>): void {
  const older = localStats(target);
  if (!older?.isFile()) return;
  // A local folder may have a name such as `a.zip!`, so both readings of a path count.
  for (const path of new Set([...inputs()].flatMap((input) => [input, storedPathOf(input)]))) {
    const stats = localStats(path);
    if (stats?.ino === older.ino && stats.dev === older.dev)
      throw new OptionError(`${target} is part of the input. Give \`${option}\` a file outside it.`);
  }
}

function localStats(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    // What cannot be looked at here, such as a URL, is not the file that will be written.
    return undefined;
  }
}

/** The file that writing to a path makes or replaces. Links are followed, also to a file that does not exist yet. */
export function targetOf(given: string): string {
  let path = resolve(given);
  for (let links = 0; links < MAX_LINKS; links++) {
    path = join(followLinks(dirname(path)), basename(path));
    try {
      path = resolve(dirname(path), readlinkSync(path));
    } catch {
      break;
    }
  }
  return followLinks(path);
}
