/** `openSplit`: random access to the file of a split, for formats that read it in a way of their own. */
import { InputError, publicPath } from "../base/errors.ts";
import { checkGiven } from "../base/options.ts";
import type { FileVersion } from "../fs/file-system.ts";
import { fileSystemFor } from "../fs/registry.ts";
import { readFully } from "../fs/stream.ts";
import { checkVersion, fileChanged } from "../fs/versions.ts";
import type { ReadOptions } from "./options.ts";
import type { FileSplit } from "./split.ts";

/** A whole file, as it is stored. */
export interface SplitFile extends AsyncDisposable {
  /** As records show it. */
  readonly path: string;
  readonly length: number;
  readonly version: FileVersion | undefined;
  /** The bytes from `offset`, in a Buffer of their own. There are fewer than `length` only at the end of the file. */
  read(offset: number, length: number): Promise<Buffer>;
  close(): Promise<void>;
}

/** Opens a split's file on any file system. A file that has changed since it was planned is an error, then or at a read. */
export async function openSplit(
  { path, version: planned }: Pick<FileSplit, "path" | "version">,
  { fs, signal }: Pick<ReadOptions, "fs" | "signal"> = {},
): Promise<SplitFile> {
  checkGiven(
    "path",
    path,
    typeof path === "string",
    'a member of the split, as in openSplit({ path: "a.bin" })',
  );
  signal?.throwIfAborted();
  const file = await fileSystemFor(path, fs).open(path, { signal, version: planned });
  try {
    const status = { ...(await file.stat()), path };
    if (status.type !== "file") {
      const reason =
        "This format reads a file out of order, which a folder, a pipe, a member of an archive or a server without ranges does not allow. Save it as a file.";
      throw new InputError("NOT_A_FILE", reason, { path });
    }
    if (planned) await checkVersion(file, status, planned);
    const version = planned ?? status.version;
    const size = planned?.size ?? status.length;

    async function read(offset: number, length: number): Promise<Buffer> {
      signal?.throwIfAborted();
      const bytes = Buffer.allocUnsafeSlow(Math.max(Math.min(length, size - offset), 0));
      const filled = await readFully(file, bytes, offset);
      if (filled.length < bytes.length) throw fileChanged(path, version);
      if (version && !version.growing) await checkVersion(file, { ...(await file.stat()), path }, version);
      return bytes;
    }
    // An open file takes one call at a time.
    let turn: Promise<unknown> = Promise.resolve();
    let closing: Promise<void> | undefined;
    const close = (): Promise<void> => (closing ??= turn.then(() => file.close()));
    return {
      path: publicPath(path),
      length: size,
      version,
      async read(offset, length) {
        for (const [name, count] of Object.entries({ offset, length }))
          checkGiven(name, count, count >= 0 && Math.floor(count) === count, "a whole number from 0 up");
        if (closing) throw new InputError("UNREADABLE", "The file has been closed.", { path });
        const bytes = turn.then(() => read(offset, length));
        turn = bytes.catch(() => {});
        return bytes;
      },
      close,
      [Symbol.asyncDispose]: close,
    };
  } catch (error) {
    await file.close();
    throw error;
  }
}
