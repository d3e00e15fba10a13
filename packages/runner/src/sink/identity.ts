/** Tells apart files of one name, size and time, as unpacking an archive or a quick writer leaves them. */
import { crc32 } from "node:zlib";
import {
  fileSystemFor,
  InputError,
  type ListOptions,
  mapAhead,
  type OpenFile,
  readFully,
  storedPathOf,
} from "@inputformat/core";
import type { TakenFile } from "./manifest.ts";
import { versionOf } from "./taken.ts";

type Identity = Pick<TakenFile, "checksum" | "inode">;

/** This much is read at a file's start, in its middle and at its end. */
const SAMPLE_BYTES = 2 ** 14;
const FILES_AHEAD = 16;

/** Gives each file its checksum and inode. The keys of `files` are the paths to open them by, which may hold secrets. */
export async function identify(
  files: Map<string, TakenFile>,
  taken: TakenFile[],
  options: ListOptions,
): Promise<void> {
  const known = new Map<string, TakenFile>();
  for (const entry of taken)
    if (entry.checksum !== undefined)
      for (const path of [entry.path, entry.foundAt]) known.set(keyOf(entry, path), entry);
  const byInode = new Map(taken.map((entry) => [entry.inode, entry]));
  const identities = new Map<string, Promise<Identity>>();
  async function add([given, file]: [string, TakenFile]): Promise<void> {
    if (file.checksum !== undefined) return;
    options.signal?.throwIfAborted();
    // A file whose path and version match an entry is not opened. A URL with a query never matches, since the query may choose the file.
    const entry = known.get(keyOf(file, given));
    if (entry) return void Object.assign(file, { checksum: entry.checksum, inode: entry.inode });
    // The members of an archive share its identity.
    const path = storedPathOf(given);
    const identity = identities.get(path) ?? identityOf(path, byInode, options);
    identities.set(path, identity);
    const { checksum, inode } = await identity;
    file.checksum = checksum;
    file.inode = inode && inode + given.slice(path.length);
  }
  for await (const _ of mapAhead([...files], FILES_AHEAD, add));
}

function keyOf(file: TakenFile, path: string | undefined): string {
  return `${versionOf(file)} ${file.stamp} ${path}`;
}

/** Reads a file's checksum and inode. It throws for one that was taken and has only grown since, as a log does before it is rotated. */
async function identityOf(
  path: string,
  byInode: Map<string | undefined, TakenFile>,
  { fs, signal }: ListOptions,
): Promise<Identity> {
  const file = await fileSystemFor(path, fs).open(path, { signal });
  try {
    const { length, id, birthTime } = await file.stat();
    const inode = id !== undefined && birthTime ? `${id}:${birthTime}` : undefined;
    const earlier = inode && byInode.get(inode);
    if (
      earlier &&
      earlier.size > 0 &&
      earlier.size < length &&
      earlier.checksum === (await sampledChecksum(file, earlier.size))
    )
      throw new InputError(
        "FILE_CHANGED",
        `This file has grown since its first ${earlier.size} bytes were appended. Move it out of the input and put its later records in a new file, or write the output anew.`,
        { path },
      );
    return { checksum: await sampledChecksum(file, length), inode };
  } finally {
    await file.close();
  }
}

/** The checksum of a file as it would be if it ended at `length`. */
async function sampledChecksum(file: OpenFile, length: number): Promise<number> {
  const isWhole = length <= 3 * SAMPLE_BYTES;
  const buffer = Buffer.allocUnsafe(isWhole ? length : SAMPLE_BYTES);
  let checksum = 0;
  for (const offset of isWhole ? [0] : [0, Math.floor(length / 2), length - SAMPLE_BYTES])
    checksum = crc32(await readFully(file, buffer, offset), checksum);
  return checksum;
}
