import { crc32 } from "node:zlib";
import type { FileStatus, FileSystem, FileVersion, OpenFile } from "./file-system.ts";
import { readFully } from "./stream.ts";

/** How much of each end of the planned bytes the mark covers. */
const MARKED = 2 ** 10;

/** A file's status with a version that still holds after more has been appended. */
export async function asGrowing(
  fs: FileSystem,
  status: FileStatus,
  signal?: AbortSignal,
): Promise<FileStatus> {
  if (!status.version) return status;
  const file = await fs.open(status.path, { signal, version: { ...status.version, growing: true } });
  try {
    return {
      ...status,
      version: { size: status.length, tag: await markOf(file, status, status.length), growing: true },
    };
  } finally {
    await file.close();
  }
}

/** Whether a file is still the one that a growing version was taken of. */
export async function hasOnlyGrown(file: OpenFile, now: FileStatus, planned: FileVersion): Promise<boolean> {
  return now.length >= planned.size && (await markOf(file, now, planned.size)) === planned.tag;
}

/** The id shows a file that was replaced, and the checksums one that was emptied and has filled again. */
async function markOf(file: OpenFile, { id = "" }: FileStatus, size: number): Promise<string> {
  const buffer = Buffer.alloc(Math.min(size, MARKED));
  return `${id}:${crc32(await readFully(file, buffer, 0))}:${crc32(await readFully(file, buffer, size - buffer.length))}`;
}
