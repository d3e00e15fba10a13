/**
 * The sink of `out` with `partitionBy` or `partSize`. Each split writes a spill in `_progress` in place of a part, so it is
 * resumed in the same way. After the last, the workers assemble the parts, which are published together.
 */
import { mapAhead } from "@inputformat/core";
import type { Fragment } from "../output/buffer.ts";
import type { SpillEncoder } from "../output/spill.ts";
import { type Assembly, assemble } from "./assembly.ts";
import { type Made, SPILL, SUCCESS } from "./folder.ts";
import { FolderSink } from "./folder-sink.ts";
import { numberedPart, planParts } from "./gathering.ts";
import { journalName } from "./journal.ts";
import type { Manifest } from "./manifest.ts";

export class GatheringSink extends FolderSink {
  declare readonly encoder: SpillEncoder;
  protected readonly made: Made[] = [];
  /** The number of the next part in each folder. */
  protected nextPart = 0;

  override async drain(): Promise<Fragment[]> {
    if (!this.isFold) await this.#gather();
    return [];
  }

  override async end(): Promise<Fragment[]> {
    if (this.isFold) await this.#gather();
    return [];
  }

  override async commit(signal: AbortSignal): Promise<void> {
    if (!this.manifest) return;
    await this.folder.publishAll(this.made);
    const files = this.made.map(({ name, bytes, crc32 }) => ({ name, bytes, crc32 }));
    await this.succeed({ ...this.manifest, files }, signal);
  }

  override async distrust(indexes?: Iterable<number>): Promise<void> {
    const parts =
      indexes || !this.manifest
        ? undefined
        : this.folder.takeBack([SUCCESS, ...this.made.map(({ name }) => name)]);
    await Promise.all([parts, super.distrust(indexes)]);
  }

  protected override nameOf(index: number): string {
    return journalName(index) + SPILL;
  }

  /** The parts of an earlier run may be other ones than this run makes. */
  protected override async recover(earlier: Manifest): Promise<void> {
    await this.folder.remove((await this.folder.names()).filter((name) => /^part-|=/.test(name)));
    await super.recover(earlier);
  }

  /** Whether a split's output goes into the parts. */
  protected keeps(_index: number): boolean {
    return true;
  }

  /** Whether an output without values gets a part, so that a reader finds its columns. */
  protected get wantsEmptyPart(): boolean {
    return !this.encoder.choice.partitionBy;
  }

  async #gather(): Promise<void> {
    const { folder, workers, finalColumns: columns } = this;
    const { inner: encoder, choice } = this.encoder;
    const spills = this.parts.flatMap(({ bytes }, index) =>
      this.keeps(index) ? { name: this.nameOf(index), bytes } : [],
    );
    const { assemblies, nextPart } = await planParts({
      folder,
      encoder,
      columns,
      spills,
      firstPart: this.nextPart,
    });
    if (assemblies.length === 0 && this.wantsEmptyPart)
      assemblies.push({
        folder: folder.path,
        choice,
        columns,
        spills: {},
        parts: [{ name: numberedPart(0) + encoder.extension, ranges: [] }],
      });
    const make = async (assembly: Assembly): Promise<Made[]> => {
      const all = await (workers?.assemble(assembly) ?? assemble(assembly, folder, encoder));
      return all.map((pending, at) => ({ ...pending, name: assembly.parts[at].name }));
    };
    for await (const made of mapAhead(assemblies, workers?.capacity ?? 1, make))
      for (const one of made) this.made.push(one);
    this.nextPart = nextPart;
  }
}
