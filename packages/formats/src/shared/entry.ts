import type { FileInputFormat } from "@inputformat/core";

/** How the command line offers a format. */
export interface FormatEntry {
  /** The value of `--format`. */
  name: string;
  /** The extensions that choose it, in lower case with their dots. */
  extensions: string[];
  /** Its options by name. Each becomes a flag in kebab case. */
  flags: Record<string, Flag>;
  /** Takes what the flags gave, as JSON. The constructor checks it. */
  create(options: object): FileInputFormat<unknown, unknown>;
  /** What `read` should do to each value before it prints it, if anything. */
  presenter?(options: object): ((value: unknown) => unknown) | undefined;
}

/** How an option is written on the command line. */
export interface Flag {
  /** A `marker` is text in which `\t`, `\n`, `\r` and `\0` are understood. A `list` has commas, and a `path` dots. */
  type: "text" | "marker" | "list" | "path" | "count" | "size" | "json" | "switch";
  help: string;
  /** If the option can be `false`, what that means. It adds a `--no-` flag. */
  helpIfFalse?: string;
}
