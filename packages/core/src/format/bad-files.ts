/** Tells the faults that `onBadFile` may take, which end the read of one file, from those that end all of it. */
import { InputError, type InputErrorCode } from "../base/errors.ts";
import { codecByContent, codecByName, SIGNATURE_BYTES } from "../content/compression.ts";
import { isSniffed, signatureOf } from "../content/content.ts";
import { splitMemberPath } from "../fs/archives.ts";
import type { ReadOptions } from "../read/options.ts";
import type { FileSplit, InputSplit } from "../read/split.ts";
import { openStored } from "../read/syntax-file.ts";
import { abilitiesOf } from "./abilities.ts";
import { FileInputFormat } from "./file-input-format.ts";
import type { InputFormat } from "./input-format.ts";

/** These are faults of the storage or of the plan, and say nothing about a file's content. */
const NOT_THE_FILE: InputErrorCode[] = [
  "NOT_FOUND",
  "UNREADABLE",
  "UNKNOWN_SCHEME",
  "HTTP",
  "FILE_CHANGED",
  "BLOCK_LOST",
  "BAD_SPLIT",
  "SPLITS_DO_NOT_MEET",
];
const CUT_SHORT = /unexpected end of file|cut short/;

/** What a user's own handlers have thrown. */
const thrownByHandlers = new WeakSet<object>();

/** Gives `onBadFile` what reading a split has thrown, if that is a fault of its file, and otherwise throws it again. */
export async function setFileAside(
  thrown: unknown,
  format: InputFormat,
  split: InputSplit,
  hasDelivered: boolean,
  options: ReadOptions,
): Promise<void> {
  const { path } = split as Partial<FileSplit>;
  if (!options.onBadFile || path === undefined || !isFileFault(thrown)) throw thrown;
  if (hasDelivered) await checkIsSalvageable(thrown, format, split as FileSplit, options);
  await options.onBadFile(thrown.at({ path }));
}

function isFileFault(error: unknown): error is InputError {
  return (
    error instanceof InputError &&
    !error.canBeSkipped &&
    !NOT_THE_FILE.includes(error.code) &&
    !thrownByHandlers.has(error)
  );
}

/** The same handler, whose throw is never taken for a fault of the file. */
export function unmistakable<T>(handler: ((given: T) => unknown) | undefined): typeof handler {
  if (!handler) return undefined;
  return async (given) => {
    try {
      await handler(given);
    } catch (thrown) {
      if (thrown instanceof InputError) thrownByHandlers.add(thrown);
      throw thrown;
    }
  };
}

/** Throws unless the records that a file gave before a fault can be trusted. Corrupt compressed data decodes to wrong bytes long before its checksum says so. */
async function checkIsSalvageable(
  fault: InputError,
  format: InputFormat,
  split: FileSplit,
  options: ReadOptions,
): Promise<void> {
  const damage = fault.code === "COMPRESSION" ? fault : await damageIn(format, split, options);
  if (!damage || CUT_SHORT.test(Object(damage.cause).message)) return;
  const reason = `${damage.reason} The records that it has given may be wrong, so it cannot be set aside. Leave it out of the input.`;
  throw new InputError(damage.code, reason, { path: split.path, offset: damage.offset, cause: damage.cause });
}

/** Decodes all of a file, if its name or its first bytes say that it is compressed. */
async function damageIn(
  format: InputFormat,
  split: FileSplit,
  options: ReadOptions,
): Promise<InputError | undefined> {
  const named = codecByName(split.path, true);
  const isMember = splitMemberPath(split.path) !== undefined;
  // Without a version, the split of a user's own format may name something that is no file.
  if (split.isStream || !(named || isMember || split.version)) return undefined;
  const stored = await openStored(split, options);
  try {
    await stored.load(0, SIGNATURE_BYTES);
    const syntax =
      format instanceof FileInputFormat ? abilitiesOf(format, split.path)?.reading?.syntax : undefined;
    const found = !syntax || isSniffed(syntax) ? codecByContent(signatureOf(stored)) : undefined;
    const codec = found ?? named;
    if (!codec && !isMember) return undefined;
    for await (const _ of codec?.decompress(stored.slices(0)) ?? stored.slices(0))
      options.signal?.throwIfAborted();
    return undefined;
  } catch (error) {
    if (error instanceof InputError && error.code === "COMPRESSION") return error;
    throw error;
  } finally {
    await stored.close();
  }
}
