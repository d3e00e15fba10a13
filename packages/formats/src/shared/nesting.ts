/** The limit on how deeply a JSON or XML record may nest. */
import { InputError } from "@inputformat/core";

/** How deep JSON and XML may nest. Code that recurses over a value overflows its stack not far above. */
export const MAX_DEPTH = 1000;

export function tooDeep(offset: number, bytes?: Buffer): InputError {
  const reason = `The data here nests deeper than the limit of ${MAX_DEPTH} levels. Flatten it, or check that what is opened is closed.`;
  return new InputError("TOO_DEEP", reason, { offset, bytes });
}
