/** What `compact` needs of the sink. */
export type { Pending } from "../job/outcome.ts";
export { fileEncoderOf } from "../output/encoders.ts";
export { writeAll } from "./assembly.ts";
export { DurableFile } from "./durable-file.ts";
export { type Made, type OutputFolder, partName, TEMPORARY } from "./folder.ts";
export { folderAt } from "./folders.ts";
