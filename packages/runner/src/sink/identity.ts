/** Tells apart files of one name, size and time, as unpacking an archive or a quick writer leaves them. */
import { stat } from "node:fs/promises";
import { crc32 } from "node:zlib";
import { fileSystemFor, type ListOptions, mapAhead, readFully, storedPathOf } from "@inputformat/core";
import type { TakenFile } from "./manifest.ts";

type Identity = Pick<TakenFile, "checksum" | "inode">;

/** This much is read at a file's start, in its middle and at its end. */
const SAMPLE_BYTES = 2 ** 14;
const FILES_AHEAD = 16;

/** Gives each file its checksum and inode. One that has stayed as an entry knows it is not opened. */
export async function identify(files: TakenFile[], taken: TakenFile[], options: ListOptions): Promise<void> {
  const known = new Map<string, TakenFile>();
  for (const entry of taken)
    if (entry.checksum !== undefined)
      for (const path of [entry.path, entry.foundAt]) known.set(`${entry.stamp} ${path}`, entry);
  // A web server may have no ranges, and would then send each file twice.
  const wanted = files.filter(({ path, checksum }) => checksum === undefined && !/^https?:/i.test(path));
  const identities = new Map<string, Promise<Identity>>();
  async function add(file: TakenFile): Promise<void> {
    options.signal?.throwIfAborted();
    const entry = known.get(`${file.stamp} ${file.path}`);
    if (entry) return void Object.assign(file, { checksum: entry.checksum, inode: entry.inode });
    // The members of an archive share its identity.
    const path = storedPathOf(file.path);
    const identity = identities.get(path) ?? identityOf(path, options);
    identities.set(path, identity);
    const { checksum, inode } = await identity;
    file.checksum = checksum;
    file.inode = inode && inode + file.path.slice(path.length);
  }
  for await (const _ of mapAhead(wanted, FILES_AHEAD, add));
}

async function identityOf(path: string, { fs, signal }: ListOptions): Promise<Identity> {
  const file = await fileSystemFor(path, fs).open(path, { signal });
  try {
    const { length, id } = await file.stat();
    const isWhole = length <= 3 * SAMPLE_BYTES;
    const buffer = Buffer.allocUnsafe(isWhole ? length : SAMPLE_BYTES);
    let checksum = 0;
    for (const offset of isWhole ? [0] : [0, Math.floor(length / 2), length - SAMPLE_BYTES])
      checksum = crc32(await readFully(file, buffer, offset), checksum);
    // A deleted file's inode is soon used again, with another time of birth.
    const local = id === undefined ? undefined : await stat(path).catch(() => undefined);
    return {
      checksum,
      inode: local?.ino === id && local?.birthtimeMs ? `${id}:${local.birthtimeMs}` : undefined,
    };
  } finally {
    await file.close();
  }
}
