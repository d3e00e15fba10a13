/** What core offers the other workspaces. */
export { mapAhead } from "./base/ahead.ts";
export * from "./base/errors.ts";
export { free, hasOwnBuffer } from "./base/free.ts";
export * from "./base/instances.ts";
export { append } from "./base/lists.ts";
export * from "./base/notices.ts";
export * from "./base/options.ts";
export { Pacer } from "./base/pacer.ts";
export * from "./base/thrown.ts";
export * from "./base/timestamp.ts";
export * from "./base/units.ts";
export { type Charset, invalidBytes, UTF8 } from "./content/charset.ts";
export { bzip2 } from "./content/codecs/bzip2.ts";
export * from "./content/codecs/codec.ts";
export { gzip } from "./content/codecs/gzip.ts";
export { lz4, snappy } from "./content/codecs/hadoop-blocks.ts";
export { rawLz4, rawSnappy, snappyHeader } from "./content/codecs/lz77.ts";
export { CompressedInput } from "./content/codecs/members.ts";
export { xz } from "./content/codecs/xz.ts";
export { deflate, inflateWhole, OUTPUT_SIZE, zstd } from "./content/codecs/zlib.ts";
export {
  type CodecDefinition,
  contentExtensionOf,
  decodeBlockOf,
  isCompressed,
  isSlowToDecode,
  nameAsUnreadable,
  registerCodec,
} from "./content/compression.ts";
export type { Content } from "./content/content.ts";
export { encodingNamed } from "./content/encodings.ts";
export { LineCounter } from "./content/lines.ts";
export { Window } from "./content/window.ts";
export * from "./fields/columns.ts";
export * from "./fields/convert.ts";
export * from "./fields/dates.ts";
export * from "./fields/numbers.ts";
export * from "./fields/options.ts";
export * from "./fields/pick.ts";
export { TEXT_READERS } from "./fields/types.ts";
export { abilitiesOf } from "./format/abilities.ts";
export { setFileAside } from "./format/bad-files.ts";
export { readInTurn } from "./format/chain-feed.ts";
export * from "./format/combine-file-input-format.ts";
export { withCommonOptions } from "./format/common-options.ts";
export * from "./format/file-input-format.ts";
export * from "./format/input-format.ts";
export { MultipleInputFormat } from "./format/multiple-input-format.ts";
export { openArchive } from "./format/open-archive.ts";
export type * from "./format/output-format.ts";
export { joinBytes, PlainWriter } from "./format/plain-writer.ts";
export { Prefetcher } from "./format/prefetcher.ts";
export { type ReadRecordsOptions, readRecords } from "./format/read-records.ts";
export type { StepContext } from "./format/steps.ts";
export { isWebUrl, memberPath, registerArchive, splitMemberPath, storedPathOf } from "./fs/archives.ts";
export * from "./fs/file-system.ts";
export type * from "./fs/file-writer.ts";
export { asFile, type ByteInput, withOwnFiles, withStream } from "./fs/given.ts";
export { followLinks, localFileSystem } from "./fs/local.ts";
export { refuseOverwrite, targetOf } from "./fs/overwrite.ts";
export { partitionFolder, partitionsOf } from "./fs/partitions.ts";
export {
  checkLocalPath,
  extensionOf,
  GLOB_CHARACTERS,
  isFolderMarker,
  isObjectUrl,
  isUrl,
  nameOf,
  sortByPath,
} from "./fs/paths.ts";
export { concurrencyOf, fileSystemFor, fileSystemOf, registerFileSystem } from "./fs/registry.ts";
export { withoutMachine } from "./fs/stamp.ts";
export { bytesOf, openStream, readFully, streamStatus } from "./fs/stream.ts";
export { fileChanged, isSameVersion } from "./fs/versions.ts";
export { DEFAULT_RACK, overlaps, rankHosts, withoutPort } from "./plan/hosts.ts";
export { listFiles, topOf, withMembers } from "./plan/listing.ts";
export { joinNeighbours, OPEN_COST } from "./plan/neighbours.ts";
export * from "./plan/options.ts";
export { type CutPiece, cutPieces } from "./plan/pieces.ts";
export { checkSizes, checkSplitCount, isOneSplit, type Range, splitOf } from "./plan/sizes.ts";
export { checkpointOf, type Stretch, type Walked, walkStretch } from "./plan/stretches.ts";
export { Census, type CensusData } from "./read/census.ts";
export { CONSUMED, Consumer } from "./read/consumer.ts";
export { type Seam, withContext } from "./read/context.ts";
export { LineFinder } from "./read/line-finder.ts";
export { openSplit, type SplitFile } from "./read/open-split.ts";
export type { ReadOptions, TypeOfColumn } from "./read/options.ts";
export type * from "./read/piece.ts";
export type { Position } from "./read/position.ts";
export {
  type AnyIterable,
  type AnyRecord,
  type Feed,
  FeedReader,
  type InputRecord,
  type Origin,
  RecordReader,
  type RecordSource,
} from "./read/record-reader.ts";
export * from "./read/split.ts";
export type * from "./read/syntax.ts";
export { openStored, type ReaderConfig, SyntaxFile } from "./read/syntax-file.ts";
export type { Unit } from "./read/unit.ts";
export { UnitFeed } from "./read/unit-feed.ts";
