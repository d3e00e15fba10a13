/** What the command line needs beyond the public names. It is not published as an entry. */
export { extensionOf, listFiles, plansByFile } from "@inputformat/core";
export { type Flag, FORMATS, type FormatEntry } from "@inputformat/formats/list";
export { isReported, JobRun, type JobSummary, type LineStyle } from "@inputformat/runner";
export { host } from "./host.ts";
