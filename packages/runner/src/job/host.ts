/** What the runner needs from the package around it, since it imports no format and no file system. */
import type { BlockOutputFormat, InputFormat, OutputFormat } from "@inputformat/core";

export interface Host {
  /** The folder of the built package, which holds `worker.cjs`. */
  folder: URL;
  /** Loads a module of the built package, by its path or by the name under which a user imports it. */
  require(name: string): Record<string, unknown>;
  defaultFormat(params: object): InputFormat;
  outputFormats: Readonly<Record<string, OutputFormat | BlockOutputFormat>>;
  /** The name of the format that files with this extension are in, if that is a known one. */
  kindOfFile(extension: string): string | undefined;
  /** What file systems need and splits must not hold. A new object means that worker threads need a new copy. */
  exportSecrets(): object;
  importSecrets(secrets: object): void;
}
