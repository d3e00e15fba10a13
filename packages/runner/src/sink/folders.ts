/** Opens an output folder on the file system that its path names. */
import { type FileSystem, fileSystemOf, isUrl, OptionError, publicPath } from "@inputformat/core";
import { DiskFolder } from "./disk-folder.ts";
import type { OutputFolder } from "./folder.ts";

/** With `only`, the run owns just that file in it. `given` is the run's own file system, if that can write. */
export async function folderAt(
  path: string,
  given: FileSystem | undefined,
  only?: string,
): Promise<OutputFolder> {
  if (!isUrl(path)) return new DiskFolder(path);
  const fs = given ?? fileSystemOf(path);
  if (!fs.writer)
    throw new OptionError(
      `Output cannot go to ${publicPath(path)}. Give a local path, or a URL such as s3://bucket/folder.`,
    );
  if (/(\/|^)\.{0,2}\/./.test(`${path.replace(/^.*?\/\/|\/+$/g, "")}/${only ?? "part"}`))
    throw new OptionError(
      `${publicPath(path)} has an empty name, . or .. in it, which readers skip. Write the URL without that.`,
    );
  const { ObjectFolder } = await import("./object-folder.ts");
  return new ObjectFolder(path, fs, await fs.writer(), only);
}
