/** Whether a file is still as it was planned. */
import { InputError } from "../errors.ts";
import type { FileVersion } from "./file-system.ts";
import { isSameStamp } from "./stamp.ts";

export function isSameVersion(a: FileVersion, b: FileVersion | undefined): boolean {
  return a.size === b?.size && a.tag === b.tag && isSameStamp(a.stamp, b.stamp);
}

export function fileChanged(path: string, version: FileVersion | undefined): InputError {
  const reason = version?.growing
    ? "The file has shrunk or been replaced since it was planned. Run again."
    : "The file has changed since it was planned or opened. Run again, or set `growing: true` if it is only being appended to.";
  return new InputError("FILE_CHANGED", reason, { path });
}
