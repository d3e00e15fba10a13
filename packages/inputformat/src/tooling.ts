/** What the command line needs beyond the public names. It is not published as an entry. */
export {
  bytesOf,
  contentExtensionOf,
  countOf,
  describeThrown,
  followLinks,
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
  withHints,
  withoutUndefined,
  withStream,
} from "@inputformat/core";
export { COMMON_FLAGS, type Flag, FORMATS, type FormatEntry } from "@inputformat/formats/list";
export {
  isReported,
  JobRun,
  type JobSummary,
  loadFormat,
  muteModuleTypeWarning,
  uncaught,
  unlessStuck,
  untilIdle,
} from "@inputformat/runner";
export { setCommandHeaders } from "@inputformat/storage";
export { COLUMN_NOTE, columnsFor, DEFAULT_MODEL } from "@inputformat/tuning";
export { host } from "./host.ts";
