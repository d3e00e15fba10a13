/** What the command line needs beyond the public names. It is not published as an entry. */
export {
  bytesOf,
  contentExtensionOf,
  countOf,
  describeThrown,
  formatSize,
  listFiles,
  overlaps,
  partsOf,
  planOf,
  publicJson,
  publicPath,
  rankHosts,
  sortByPath,
  totalLength,
  withStream,
} from "@inputformat/core";
export { COMMON_FLAGS, type Flag, FORMATS, type FormatEntry } from "@inputformat/formats/list";
export {
  isReported,
  JobRun,
  type JobSummary,
  loadFormat,
  unlessStuck,
} from "@inputformat/runner";
export { COLUMN_NOTE, columnsFor, DEFAULT_MODEL } from "@inputformat/tuning";
export { host } from "./host.ts";
