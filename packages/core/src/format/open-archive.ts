/** `openArchive`: the members of a file that is a zip archive inside, whatever its name, as a workbook is. */
import { InputError } from "../base/errors.ts";
import { codecByContent, refuseBinary, SIGNATURE_BYTES } from "../content/compression.ts";
import { signatureOf } from "../content/content.ts";
import { memberPath } from "../fs/archives.ts";
import type { FileStatus, FileSystem } from "../fs/file-system.ts";
import { asFile } from "../fs/given.ts";
import { fileSystemFor } from "../fs/registry.ts";
import type { ReadOptions } from "../read/options.ts";
import type { FileSplit } from "../read/split.ts";
import { openStored } from "../read/syntax-file.ts";

/** An archive is read from its end, so one that comes as a stream is held in memory, up to this size. */
const LONGEST_STREAM = 2 ** 28;
const NAME = "archive.zip";

/** Gives a file system whose paths are the names of the members, such as `xl/workbook.xml`. Read one with `readRecords` and its option `fs`. */
export async function openArchive(
  split: Pick<FileSplit, "path" | "version" | "isStream">,
  options: Pick<ReadOptions, "fs" | "signal"> = {},
): Promise<FileSystem> {
  const { path } = split;
  const stored = await openStored(split, options);
  let holder: FileSystem;
  try {
    await stored.load(0, SIGNATURE_BYTES, SIGNATURE_BYTES);
    const top = signatureOf(stored);
    if (!top.startsWith("PK")) {
      if (codecByContent(top))
        throw new InputError(
          "UNSUPPORTED",
          "A file of this kind cannot be read compressed. Unpack it first.",
        );
      refuseBinary(top, false);
      throw new InputError(
        "UNSUPPORTED",
        "This file is no zip archive inside, as one of its kind is. Check its name, or `format`.",
      );
    }
    const source = stored.isSeekable ? path : await allOf(stored.slices(0));
    holder = (asFile(source, NAME, options.fs, stored.version) as { fs: FileSystem }).fs;
  } catch (error) {
    throw error instanceof InputError ? error.at({ path }) : error;
  } finally {
    await stored.close();
  }
  const zip = fileSystemFor(memberPath(NAME, ""), holder);
  const inside = (status: FileStatus): FileStatus => ({
    ...status,
    path: status.path.slice(NAME.length + 2),
    realPath: undefined,
  });
  const placed = (error: unknown): never => {
    throw error instanceof InputError && error.path === NAME ? error.at({ path }) : error;
  };
  return {
    stat: (name, given) =>
      zip.stat(memberPath(NAME, name), given).then((status) => status && inside(status), placed),
    list: (name, given) =>
      zip.list(memberPath(NAME, name), given).then((entries) => entries.map(inside), placed),
    open: (name, given) => zip.open(memberPath(NAME, name), given).catch(placed),
    getBlockLocations: async () => [],
  };
}

async function allOf(slices: AsyncIterable<Uint8Array>): Promise<Buffer> {
  const parts: Buffer[] = [];
  let size = 0;
  for await (const slice of slices) {
    size += slice.length;
    if (size > LONGEST_STREAM)
      throw new InputError(
        "NOT_A_FILE",
        `A file of this kind is read from its end, so a stream may have only ${LONGEST_STREAM} bytes. Save it as a file.`,
      );
    parts.push(Buffer.from(slice));
  }
  return Buffer.concat(parts);
}
