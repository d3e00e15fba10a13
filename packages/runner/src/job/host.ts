/** What the runner needs from the package around it, since it imports no format and no file system. */
import type { InputFormat, OutputFormat } from "@inputformat/core";

export interface Host {
  /** The folder of the built package, which holds `worker.js`. */
  folder: URL;
  /** The package's entries, by the names under which a user's module imports them. */
  entries(): Promise<Record<string, object>>;
  defaultFormat(): InputFormat;
  outputFormats: Readonly<Record<string, OutputFormat>>;
  /** What file systems need and splits must not hold. A new object means that worker threads need a new copy. */
  exportSecrets(): object;
  importSecrets(secrets: object): void;
}
