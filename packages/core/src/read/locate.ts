/** Gives an error of a read the path and line that its thrower could not know. */
import { InputError } from "../base/errors.ts";
import type { Window } from "../content/window.ts";

interface ReadPlace {
  path: string;
  stored: Window | undefined;
  /** Whether the file has lines. */
  isText: boolean | undefined;
  signal?: AbortSignal;
  /** Turns an offset into a key. */
  keyAt?(offset: number): number;
}

export async function locate(
  error: unknown,
  { path, stored, isText, signal, keyAt }: ReadPlace,
): Promise<unknown> {
  if (!(error instanceof InputError) || error.line !== undefined) return error;
  if (error.path !== undefined && error.offset === undefined) return error;
  // What looks like damage may be a write that happened under the reader.
  await stored?.verify();
  if (error.offset === undefined) return error.at({ path });
  return error.at({
    path,
    line: isText ? await stored?.last.lineAt(error.offset + error.distance, signal) : undefined,
    offset: keyAt?.(error.offset) ?? error.offset,
  });
}
