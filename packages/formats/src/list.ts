import { csvEntry } from "./csv/index.ts";
import type { FormatEntry } from "./shared/entry.ts";
import { textEntry } from "./text/index.ts";

export type { Flag, FormatEntry } from "./shared/entry.ts";

/** The formats that the command line offers. The first serves unknown extensions. */
export const FORMATS: readonly FormatEntry[] = [textEntry, csvEntry];
