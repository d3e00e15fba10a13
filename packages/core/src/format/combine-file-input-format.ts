/** The format that joins many small files into few splits. */
import { OptionError } from "../base/errors.ts";
import { append } from "../base/lists.ts";
import { checkGiven, checkInteger, checkNames, checkOption, INPUT_OPTIONS } from "../base/options.ts";
import { type BlockLocation, DEFAULT_BLOCK_SIZE, type FileStatus } from "../fs/file-system.ts";
import { fileSystemFor } from "../fs/registry.ts";
import { planAhead } from "../plan/checkpoints.ts";
import { Packer, type PackingSizes } from "../plan/combining.ts";
import { blockIndexAt, withoutPort } from "../plan/hosts.ts";
import type { Input, PlanOptions } from "../plan/options.ts";
import { checkSizes, checkSplitCount, type Range, splitOf } from "../plan/sizes.ts";
import type { ReadOptions } from "../read/options.ts";
import type { RecordReader } from "../read/record-reader.ts";
import { type CombineFileSplit, type FileSplit, totalLength } from "../read/split.ts";
import { readInTurn } from "./chain-feed.ts";
import { FileInputFormat, hasOwnPlan } from "./file-input-format.ts";
import type { InputFormat } from "./input-format.ts";
import { type Step, type StepContext, withStep } from "./steps.ts";

/** The options of `CombineFileInputFormat`. */
export interface CombineOptions {
  /** A split closes once it holds this much. Default: 64 MiB. */
  maxSize?: number;
  /** Leftover blocks on a node without a split form one if they total at least this many bytes. */
  minSizePerNode?: number;
  /** What is left on a rack makes a split, if it is this much. */
  minSizePerRack?: number;
  /** A file belongs to the first of these that accepts its path. No split mixes pools. */
  pools?: readonly ((path: string) => boolean)[];
}

/**
 * Packs any file format's files into fewer splits, by node, then by rack, then the rest. It keeps
 * the records, and on a cluster not their order. Local files stay in listing order.
 */
export class CombineFileInputFormat<K = unknown, V = unknown> implements InputFormat<K, V, CombineFileSplit> {
  /** The format that reads each part. */
  readonly inner: FileInputFormat<K, V>;
  /** The options given to the constructor. */
  readonly combineOptions: Readonly<CombineOptions>;

  constructor(inner: FileInputFormat<K, V>, options: CombineOptions = {}) {
    checkGiven(
      "inner",
      inner,
      inner instanceof FileInputFormat,
      "a file format, such as new CsvInputFormat()",
    );
    checkNames(options, ["maxSize", "minSizePerNode", "minSizePerRack", "pools"]);
    const { pools } = options;
    checkOption(
      "pools",
      pools,
      Array.isArray(pools) && pools.every((pool) => typeof pool === "function"),
      "a list of functions of a path",
    );
    checkInteger("maxSize", options.maxSize, 1);
    checkInteger("minSizePerNode", options.minSizePerNode, 0);
    checkInteger("minSizePerRack", options.minSizePerRack, 0);
    this.inner = inner;
    this.combineOptions = { ...options };
  }

  async getSplits(input: Input, options: PlanOptions = {}): Promise<CombineFileSplit[]> {
    checkNames(options, INPUT_OPTIONS, this.getSplits !== CombineFileInputFormat.prototype.getSplits);
    const files = await this.inner.listFiles(input, options);
    const sizes = this.#sizes(files, options);
    const { maxSize } = sizes;
    const { pools = [] } = this.combineOptions;
    // A format that plans for itself may leave files out, or cut them in places of its own.
    const ownPlan = hasOwnPlan(this.inner)
      ? byPath(await this.inner.getSplits(input, { ...options, maxSize, onNotice() {} }))
      : undefined;
    const rackByHost = new Map<string, string>();
    const partsByPool: FileSplit[][] = [...pools, undefined].map(() => []);
    const isCut = ({ path, length, blockSize }: FileStatus): boolean =>
      !ownPlan && length > Math.min(maxSize, blockSize) && this.inner.isSplittable(path);
    const plans = planAhead(files.filter(isCut), options, (file) =>
      this.inner.splitsAt(file, cutBlocks(file, maxSize), options),
    );
    try {
      for (const file of files) {
        options.signal?.throwIfAborted();
        const blocks = await fileSystemFor(file.path, options.fs).getBlockLocations(file);
        // A file that no pool accepts has the index -1, which is the extra list at the end.
        const parts = partsByPool.at(pools.findIndex((accepts) => accepts(file.path))) as FileSplit[];
        const add = (part: FileSplit): number => parts.push(place(part, blocks, rackByHost));
        if (ownPlan) ownPlan.get(file.path)?.forEach(add);
        else if (!isCut(file)) add(splitOf(file, 0, file.length, []));
        else for await (const part of (await plans.next()).value) add(part);
      }
    } finally {
      await plans.return(undefined);
    }
    const packer = new Packer(sizes, rackByHost);
    for (const parts of partsByPool) packer.pack(parts);
    return packer.splits;
  }

  createRecordReader(split: CombineFileSplit | FileSplit, options?: ReadOptions): RecordReader<K, V> {
    return readInTurn(this.inner, () => ("parts" in split ? split.parts : [split]), options);
  }

  /** As `FileInputFormat.map`. */
  map<W>(change: (value: V, context: StepContext<K>) => W): CombineFileInputFormat<K, W> {
    return this.#withStep(this.inner.map(change), { name: "map", apply: change });
  }

  /** As `FileInputFormat.filter`. */
  filter(test: (value: V, context: StepContext<K>) => unknown): CombineFileInputFormat<K, V> {
    return this.#withStep(this.inner.filter(test), { name: "filter", apply: test });
  }

  #withStep<W>(inner: FileInputFormat<K, W>, step: Step): CombineFileInputFormat<K, W> {
    return withStep(new CombineFileInputFormat(inner, this.combineOptions), this, step, ["getSplits"]);
  }

  #sizes(files: FileStatus[], options: PlanOptions): PackingSizes {
    checkSizes(options);
    const { minSizePerNode = 0, minSizePerRack = 0 } = this.combineOptions;
    const { minSize = 1, numSplits = 0 } = options;
    const largest =
      options.maxSize ??
      this.combineOptions.maxSize ??
      this.inner.formatOptions.maxSize ??
      DEFAULT_BLOCK_SIZE;
    const total = totalLength(files);
    const maxSize = Math.max(
      1,
      minSize,
      Math.min(largest, numSplits > 1 ? Math.floor(total / numSplits) : Infinity),
    );
    if (
      Math.max(minSizePerNode, minSizePerRack) > maxSize ||
      (minSizePerRack > 0 && minSizePerNode > minSizePerRack)
    ) {
      throw new OptionError(
        "`minSizePerNode` may not be above `minSizePerRack`, nor either of them above `maxSize`.",
      );
    }
    const partCountOf = ({ path, length, blockSize }: FileStatus): number =>
      length > Math.min(maxSize, blockSize) && this.inner.isSplittable(path)
        ? length / Math.min(maxSize, blockSize)
        : 1;
    checkSplitCount(Math.ceil(files.reduce((sum, file) => sum + partCountOf(file), 0)));
    return { maxSize, minSizePerNode, minSizePerRack };
  }
}

/** Cuts each block by itself. The last two parts of one are halves, so that neither is a sliver. */
function* cutBlocks(file: FileStatus, maxSize: number): Generator<Range> {
  for (let start = 0; start < file.length; ) {
    const left = Math.min(file.blockSize - (start % file.blockSize), file.length - start);
    const length = left > maxSize && left < 2 * maxSize ? Math.floor(left / 2) : Math.min(left, maxSize);
    yield { start, length };
    start += length;
  }
}

/** Gives a part the hosts of its first block, and notes their racks. */
function place(part: FileSplit, blocks: BlockLocation[], rackByHost: Map<string, string>): FileSplit {
  if (blocks.length === 0) return part;
  const { hosts, racks } = blocks[blockIndexAt(blocks, part.start)];
  // Parts share one array of hosts, because a million copies would take too much memory.
  part.hosts = hosts.some((host) => host.includes(":")) ? hosts.map(withoutPort) : hosts;
  for (let replica = 0; replica < hosts.length; replica++)
    rackByHost.set(part.hosts[replica], racks[replica]);
  return part;
}

function byPath(splits: FileSplit[]): Map<string, FileSplit[]> {
  const groups = new Map<string, FileSplit[]>();
  for (const split of splits) append(groups, split.path, split);
  return groups;
}
