import { JobError } from "@inputformat/inputformat";

/** Whoever reads standard output has had enough, as `head` does. That is no failure. */
export class PipeClosed extends Error {}

// Each write's callback gets the error too.
process.stdout.on("error", () => {});

/** Writes to standard output, and waits until that has succeeded. */
export function print(data: string | Uint8Array, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    signal?.addEventListener("abort", abort);
    process.stdout.write(data, (error?: NodeJS.ErrnoException | null) => {
      signal?.removeEventListener("abort", abort);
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
