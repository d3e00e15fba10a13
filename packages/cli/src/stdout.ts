/** Standard output, with every write checked. */
import { writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { JobError } from "@inputformat/inputformat";

/** The reader of standard output closed the pipe, as `head` does. This is not a failure. */
export class PipeClosed extends Error {}

/** Node ignores a short write to a file, which is how a full disk first shows. `writeFileSync` goes on until it fails. */
if (!((process.stdout as unknown) instanceof Socket)) {
  process.stdout._write = (bytes: Buffer, _encoding, done) => {
    try {
      writeFileSync(process.stdout.fd, bytes);
    } catch (error) {
      return done(error as Error);
    }
    done();
  };
}

/** The first write that failed, which may be one of a job's own `console.log`. */
let failure: NodeJS.ErrnoException | undefined;
process.stdout.on("error", (error) => {
  failure ??= error;
});

/** Writes to standard output, and waits until that has succeeded. */
export function print(data: string | Uint8Array, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    signal?.addEventListener("abort", abort);
    process.stdout.write(data, (own?: NodeJS.ErrnoException | null) => {
      signal?.removeEventListener("abort", abort);
      const error = failure ?? own;
      if (!error) return resolve();
      if (error.code === "EPIPE") return reject(new PipeClosed());
      reject(
        new JobError(
          "OUTPUT",
          `Cannot write to standard output (${error.message}). Send it to a place with room.`,
        ),
      );
    });
  });
}

/** Prints lines in batches. If making them fails, those made so far are printed first. */
export async function printLines(lines: Iterable<string> | AsyncIterable<string>): Promise<void> {
  let text = "";
  const flush = (): Promise<void> => {
    const printing = print(text);
    text = "";
    return printing;
  };
  try {
    for await (const line of lines) {
      text += `${line}\n`;
      if (text.length >= 2 ** 16 || process.stdout.isTTY) await flush();
    }
  } finally {
    if (text) await flush();
  }
}
