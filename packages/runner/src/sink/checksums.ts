/** Tells apart files of one name, size and time, as unpacking an archive or a quick writer leaves them. */
import { crc32 } from "node:zlib";
import { type FileSystem, fileSystemFor, isUrl, mapAhead, readFully, storedPathOf } from "@inputformat/core";
import type { TakenFile } from "./manifest.ts";

/** This much is read at a file's start, in its middle and at its end. */
const SAMPLE_BYTES = 2 ** 14;
const FILES_AHEAD = 16;

/** Gives a checksum to each file for which no entry has one. A URL needs none, since its ETag comes from its content. */
export async function addChecksums(
  files: TakenFile[],
  taken: TakenFile[],
  fs: FileSystem | undefined,
): Promise<void> {
  const known = new Set(
    taken.flatMap(({ path, foundAt, checksum }) => (checksum === undefined ? [] : [path, foundAt])),
  );
  const tags = new Set(taken.map(({ tag }) => tag));
  const checksums = new Map<string, Promise<number>>();
  async function add(file: TakenFile): Promise<void> {
    // The members of an archive share its checksum.
    const path = storedPathOf(file.path);
    if (!checksums.has(path)) checksums.set(path, checksumOf(path, fs));
    try {
      file.checksum = await checksums.get(path);
    } catch (error) {
      // A file that is surely new is left to its reader, since `onBadFile` may take that fault.
      if (tags.has(file.tag)) throw error;
    }
  }
  const unknown = files.filter(({ path }) => !known.has(path) && !isUrl(path));
  for await (const _ of mapAhead(unknown, FILES_AHEAD, add));
}

async function checksumOf(path: string, fs: FileSystem | undefined): Promise<number> {
  const file = await fileSystemFor(path, fs).open(path);
  try {
    const { length } = await file.stat();
    const isWhole = length <= 3 * SAMPLE_BYTES;
    const buffer = Buffer.allocUnsafe(isWhole ? length : SAMPLE_BYTES);
    let checksum = 0;
    for (const offset of isWhole ? [0] : [0, Math.floor(length / 2), length - SAMPLE_BYTES])
      checksum = crc32(await readFully(file, buffer, offset), checksum);
    return checksum;
  } finally {
    await file.close();
  }
}
