/** `defineBlockFormat`: a format for files that list their blocks, often in a footer. */
import {
  checkGiven,
  checkNames,
  checkOption,
  FeedReader,
  FileInputFormat,
  type FileSplit,
  type ReadOptions,
  type RecordReader,
  UnitFeed,
} from "@inputformat/core";
import { type Block, type BlockFormatDefinition, type BlockReading, BlockUnit } from "./block-unit.ts";

export type { Block, BlockFormatDefinition };

/** Cuts files by size, as any format does. Each split reads the blocks that start in it. */
export class BlockInputFormat<V, H = unknown, B extends Block = Block> extends FileInputFormat<number, V> {
  readonly #reading: BlockReading<V, H, B>;

  constructor(definition: BlockFormatDefinition<V, H, B>, options: object = definition) {
    super(options);
    this.#reading = { definition };
  }

  /** The file is read as it is stored, whatever its name says. */
  override isSplittable(): boolean {
    return true;
  }

  override createRecordReader(split: FileSplit, options: ReadOptions = {}): RecordReader<number, V> {
    return FileInputFormat.adapted(this, split, options, (split, options) => {
      const isWhole = split.isStream || !(this as FileInputFormat).isSplittable(split.path);
      return new FeedReader(
        new UnitFeed(() => BlockUnit.open(this.#reading, split, isWhole, options), options),
        options,
      );
    });
  }

  /** A job's identity includes the text of its format's class, which would otherwise change from release to release. */
  static override toString(): string {
    return "BlockInputFormat";
  }
}

/** Makes a format that splits exactly, from a function that lists a file's blocks and one that reads a block. */
export function defineBlockFormat<V, H = undefined, B extends Block = Block>(
  definition: BlockFormatDefinition<V, H, B>,
): FileInputFormat<number, V> {
  checkNames(definition, ["index", "read", "readBatches", "name", "partitions", "minSize", "maxSize"]);
  const { index, read, readBatches } = definition;
  checkGiven("index", index, typeof index === "function", "a function");
  checkGiven("read", read ?? readBatches, typeof (read ?? readBatches) === "function", "a function");
  checkOption("readBatches", readBatches, !read, "left out when there is a read()");
  return new BlockInputFormat(definition);
}
