/** Tells apart files of one name, size and time, as unpacking an archive or a quick writer leaves them. */
import { crc32 } from "node:zlib";
import { fileSystemFor, type ListOptions, mapAhead, readFully, storedPathOf } from "@inputformat/core";
import type { TakenFile } from "./manifest.ts";

type Identity = Pick<TakenFile, "checksum" | "inode">;

/** This much is read at a file's start, in its middle and at its end. */
const SAMPLE_BYTES = 2 ** 14;
const FILES_AHEAD = 16;

/**
 * Gives each file its checksum and inode. One that has stayed as an entry knows it is not opened.
 * The `paths` are those to open the files by, which may hold secrets.
 */
export async function identify(
  files: TakenFile[],
  paths: string[],
  taken: TakenFile[],
  options: ListOptions,
): Promise<void> {
  const known = new Map<string, TakenFile>();
  for (const entry of taken)
    if (entry.checksum !== undefined)
      for (const path of [entry.path, entry.foundAt]) known.set(`${entry.stamp} ${path}`, entry);
  const identities = new Map<string, Promise<Identity>>();
  async function add([at, file]: [number, TakenFile]): Promise<void> {
    if (file.checksum !== undefined) return;
    options.signal?.throwIfAborted();
    const entry = known.get(`${file.stamp} ${file.path}`);
    if (entry) return void Object.assign(file, { checksum: entry.checksum, inode: entry.inode });
    // The members of an archive share its identity.
    const path = storedPathOf(paths[at]);
    const identity = identities.get(path) ?? identityOf(path, options);
    identities.set(path, identity);
    const { checksum, inode } = await identity;
    file.checksum = checksum;
    file.inode = inode && inode + paths[at].slice(path.length);
  }
  for await (const _ of mapAhead([...files.entries()], FILES_AHEAD, add));
}

async function identityOf(path: string, { fs, signal }: ListOptions): Promise<Identity> {
  const file = await fileSystemFor(path, fs).open(path, { signal });
  try {
    const { length, id, birthTime } = await file.stat();
    const isWhole = length <= 3 * SAMPLE_BYTES;
    const buffer = Buffer.allocUnsafe(isWhole ? length : SAMPLE_BYTES);
    let checksum = 0;
    for (const offset of isWhole ? [0] : [0, Math.floor(length / 2), length - SAMPLE_BYTES])
      checksum = crc32(await readFully(file, buffer, offset), checksum);
    return { checksum, inode: id !== undefined && birthTime ? `${id}:${birthTime}` : undefined };
  } finally {
    await file.close();
  }
}
