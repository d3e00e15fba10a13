/** What the command line needs beyond the public names. It is not published as an entry. */
export {
  bytesOf,
  extensionOf,
  listFiles,
  overlaps,
  plansByFile,
  rankHosts,
  sortByPath,
  withStream,
} from "@inputformat/core";
export { COMMON_FLAGS, type Flag, FORMATS, type FormatEntry } from "@inputformat/formats/list";
export {
  describeThrown,
  isReported,
  JobRun,
  type JobSummary,
  type LineStyle,
  NEVER_SETTLES,
} from "@inputformat/runner";
export { host } from "./host.ts";
