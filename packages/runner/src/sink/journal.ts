/**
 * The journal of a split, from which a job can be resumed. It holds reports and results in order, with a checksum after
 * each result: one for each piece that was mapped as a task of its own, and last the split's own. Each entry is a length
 * in four bytes and a value in V8's serialisation. A journal of format version 1 has no checksum.
 */
import { isDeepStrictEqual } from "node:util";
import { crc32 } from "node:zlib";
import { readFully } from "@inputformat/core";
import { fromBytes, toBytes } from "../job/clone.ts";
import { haveChanged } from "../job/load.ts";
import {
  type Checksum,
  type Report,
  type ReportData,
  reportToData,
  type TaskResult,
} from "../job/outcome.ts";
import type { Columns } from "../output/encoder.ts";
import { checksumOf, DurableFile, type NewFile } from "./durable-file.ts";
import { type OutputFolder, PROGRESS } from "./folder.ts";
import { upgradeResult } from "./version-1.ts";

interface NotedResult extends TaskResult {
  /** The columns of the output, if they were known by then. */
  columns?: Columns;
  /** Set for a piece, whose `part` is then the split's part as far as this piece. */
  pieceSize?: number;
  /** Set if the split has no `part`, since it emitted nothing and so did not wait to learn the columns. */
  isEmpty?: boolean;
}

type Entry = ReportData | { result: NotedResult };

export function journalName(index: number): string {
  return `${PROGRESS}/${index}`;
}

/** The journal of the split that is under way. Nothing is flushed until it ends, since checksums show how much can be trusted. */
export class Journal {
  readonly file: NewFile;
  /** The output of its pieces so far. */
  readonly part: NewFile;
  /** The journal's name until its split is finished. */
  readonly draftName: string;
  hasReports = false;
  readonly #folder: OutputFolder;

  constructor(folder: OutputFolder, index: number, partName: string) {
    this.draftName = `${journalName(index)}.pieces`;
    this.file = folder.draft(journalName(index), this.draftName);
    this.part = folder.draft(partName, `${this.draftName}.part`);
    this.#folder = folder;
  }

  addReport(report: Report): Promise<void> {
    this.hasReports = true;
    return this.#write(reportToData(report));
  }

  async addResult(result: NotedResult): Promise<void> {
    await this.#write({ result });
    await this.#write({ crc32: this.file.checksum.crc32 });
  }

  /** Goes on after the sound pieces of this size that an earlier run has left, and says how many those are. */
  async recover(pieceSize: number): Promise<{ pieces: number; columns?: Columns }> {
    const sound = { journal: { bytes: 0, crc32: 0 }, part: { bytes: 0, crc32: 0 } };
    const found: { pieces: number; columns?: Columns } = { pieces: 0 };
    // Only a file on a disk can be added to.
    if (!(this.file instanceof DurableFile && this.part instanceof DurableFile)) return found;
    let hasReports = false;
    try {
      for await (const [entry, checked] of entriesOf(this.#folder, this.draftName)) {
        hasReports ||= !("result" in entry);
        if (!("result" in entry)) continue;
        const { part: { bytes, crc32 } = sound.part, imports = {}, columns } = entry.result;
        const part = await checksumOf(this.part.path, sound.part, bytes);
        const isSound =
          checked && entry.result.pieceSize === pieceSize && isDeepStrictEqual(part, { bytes, crc32 });
        if (!isSound || (await haveChanged(imports))) break;
        Object.assign(sound, { journal: checked, part });
        Object.assign(found, { pieces: found.pieces + 1, columns });
        this.hasReports = hasReports;
      }
    } catch {
      // The pieces from the first one that is missing or damaged are mapped again.
    }
    if (found.pieces > 0) await this.file.resume(sound.journal);
    if (sound.part.bytes > 0) await this.part.resume(sound.part);
    return found;
  }

  async close(): Promise<void> {
    await Promise.all([this.file.close(), this.part.close()]);
  }

  #write(entry: Entry | { crc32: number }): Promise<void> {
    const bytes = Buffer.concat([Buffer.alloc(4), toBytes(entry)]);
    bytes.writeUInt32BE(bytes.length - 4);
    return this.file.write(bytes);
  }
}

/** Yields the entries of a journal, each result with how much of the file its checksum vouches for. It throws at damage. */
export async function* entriesOf(
  folder: OutputFolder,
  name: string,
): AsyncGenerator<[entry: Entry, checked?: Checksum]> {
  const handle = await folder.fs.open(folder.at(name));
  try {
    const { length: size } = await handle.stat();
    const file = { read: (into: Uint8Array, at: number) => handle.read(into, at, size) };
    const read: Checksum = { bytes: 0, crc32: 0 };
    const next = async (): Promise<Entry | { crc32: number }> => {
      const prefix = await readFully(file, Buffer.alloc(4), read.bytes);
      const bytes = await readFully(
        file,
        Buffer.alloc(Math.min(prefix.readUInt32BE(), size)),
        read.bytes + 4,
      );
      read.crc32 = crc32(bytes, crc32(prefix, read.crc32));
      read.bytes += 4 + bytes.length;
      return fromBytes(bytes);
    };
    while (read.bytes < size) {
      const entry = (await next()) as Entry;
      const expected = { crc32: read.crc32 };
      if (!("result" in entry)) yield [entry];
      else if (read.bytes === size) yield [{ result: upgradeResult(entry.result) }];
      else if (isDeepStrictEqual(await next(), expected)) yield [entry, { ...read }];
      else throw new Error("its checksum is wrong");
    }
  } finally {
    await handle.close();
  }
}

/** What the journal of a finished split says, without its reports themselves, if it is sound. */
export async function checkJournal(
  folder: OutputFolder,
  name: string,
): Promise<{ result: NotedResult; hasReports: boolean } | undefined> {
  let last: Entry | undefined;
  let hasReports = false;
  try {
    for await ([last] of entriesOf(folder, name)) hasReports ||= !("result" in last);
  } catch {
    return undefined;
  }
  return last && "result" in last && !last.result.pieceSize ? { result: last.result, hasReports } : undefined;
}
