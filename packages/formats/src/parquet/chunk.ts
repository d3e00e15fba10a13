/** Reads one leaf column of a row group, a page at a time, so that memory does not grow with the group. */
import { crc32 } from "node:zlib";
import { quoted, type SplitFile } from "@inputformat/core";
import { parquetHeader } from "hyparquet/src/column.js";
import type { PageHeader } from "hyparquet/src/index.js";
import { MEMBER_BYTES, roomForValues } from "../shared/room.ts";
import { readerOf } from "./bits.ts";
import type { StoredValues } from "./encodings.ts";
import { checkSize, invalid, isCount } from "./errors.ts";
import type { Chunk } from "./footer.ts";
import type { GroupMemory } from "./memory.ts";
import { type Dictionary, type Page, readDataPage, readDictionary } from "./page.ts";
import type { Leaf } from "./schema.ts";
import type { Convert } from "./values.ts";

/** Each fetch takes at least this many bytes, if the column has that many left. */
const FETCH_BYTES = 2 ** 20;
/** A page of a few bytes may stand for many nulls, so this many values are allowed under any limit. */
const MANY_VALUES = 2 ** 22;

/** A page, with its offset and the indexes of the next level and the next value to take. */
export interface OpenPage extends Page {
  offset: number;
  level: number;
  value: number;
}

/** Each leaf's next reader reuses the Buffer that its last one decompressed pages into, since V8 is slow to free a Buffer that has lived for long. */
const spares = new WeakMap<Leaf, WeakRef<Buffer>>();

export class ChunkReader {
  readonly leaf: Leaf;
  readonly memory: GroupMemory;
  page: OpenPage | undefined;
  dictionary: Dictionary = { count: 0, values: [] };
  /** The dictionary's values that are immutable once converted, and so can be shared by rows. A huge one keeps none. Null comes first. */
  shared: unknown[] = [null];
  readonly #file: SplitFile;
  readonly #chunk: Chunk;
  /** Where the next page starts, and the bytes from there on that have been fetched. */
  #offset: number;
  #fetched: Buffer = Buffer.alloc(0);
  /** How many values and nulls the pages from there on must hold. */
  #left: number;
  /** The decompressed size of the last data page. */
  #pageBytes = 0;
  /** Each data page is decompressed into this. */
  #room: Buffer | undefined;

  constructor(file: SplitFile, chunk: Chunk, leaf: Leaf, memory: GroupMemory) {
    this.#file = file;
    this.#chunk = chunk;
    this.leaf = leaf;
    this.memory = memory;
    this.#offset = chunk.start;
    this.#left = chunk.metadata.count;
    this.#room = spares.get(leaf)?.deref();
    spares.delete(leaf);
  }

  /** The error for what was thrown while the open page was read. */
  invalid(thrown: unknown): unknown {
    return invalid(
      `A page of the column ${quoted(this.leaf.name, 200)}`,
      thrown,
      this.page?.offset ?? this.#offset,
    );
  }

  valueAt(stored: StoredValues, index: number): unknown {
    const { convert, growth } = this.leaf;
    if (typeof stored !== "function") return convert ? convert(stored[index] as never) : stored[index];
    const bytes = stored(index);
    this.memory.addValues(growth * bytes.length);
    return (convert as Convert)(bytes as never);
  }

  lookUp(index: number): unknown {
    const { dictionary, shared } = this;
    if (index >= dictionary.count) throw new Error("an index is past its dictionary");
    const value = shared[index + 1] ?? this.valueAt(dictionary.values, index);
    if (typeof value !== "object" && shared.length > 1) shared[index + 1] = value;
    return value;
  }

  /** Reads on until a page has levels left, and gives `false` at the end of the chunk. */
  async hasValues(): Promise<boolean> {
    while (!this.page || this.page.level === this.page.count) {
      this.page = undefined;
      if (this.#left === 0) return false;
      const { header, size } = await this.#readHeader();
      checkSize("A page", header.compressed_page_size, this.memory.limit);
      checkSize("A page", header.uncompressed_page_size, this.memory.limit);
      const end = size + header.compressed_page_size;
      await this.#fetch(end);
      if (this.#fetched.length < end) throw new Error("it goes past the end of its column");
      this.#decode(header, this.#fetched.subarray(size, end));
      const rest = this.#fetched.subarray(end);
      // A view would keep a long page's stored bytes for as long as its rows are read.
      this.#fetched = rest.length < end / 8 ? Buffer.from(rest) : rest;
      this.#offset += end;
    }
    return true;
  }

  /** Throws if any values are left. */
  async checkEnd(): Promise<void> {
    try {
      if (await this.hasValues()) throw new Error("it has more rows than its row group");
    } catch (thrown) {
      throw this.invalid(thrown);
    }
  }

  /** Nothing of its pages may be used after this. */
  release(): void {
    if (this.#room) spares.set(this.leaf, new WeakRef(this.#room));
  }

  readonly #allocate = (size: number): Buffer => {
    if (!this.#room || this.#room.length < size) this.#room = Buffer.allocUnsafeSlow(size + (size >>> 3));
    return this.#room.subarray(0, size);
  };

  #decode(header: PageHeader, stored: Buffer): void {
    const { codec } = this.#chunk.metadata;
    if (header.crc !== undefined && crc32(stored) !== header.crc >>> 0)
      throw new Error("its checksum is wrong");
    const { uncompressed_page_size: size } = header;
    if (header.type === "DICTIONARY_PAGE") {
      this.memory.addPage(size);
      this.dictionary = readDictionary(stored, header, codec, this.leaf.element);
      const { count } = this.dictionary;
      const mayKeep = size + count * MEMBER_BYTES < roomForValues() / 8;
      this.shared = new Array(mayKeep ? count + 1 : 1).fill(undefined).fill(null, 0, 1);
    } else if (header.type !== "INDEX_PAGE") {
      const count = (header.data_page_header_v2 ?? header.data_page_header)?.num_values;
      if (!(isCount(count) && count <= this.#left))
        throw new Error("it counts more values than its column has");
      if (count > MANY_VALUES) checkSize("A page", 8 * count, this.memory.limit);
      this.memory.addPage(size - this.#pageBytes);
      this.#pageBytes = size;
      this.#left -= count;
      this.page = {
        ...readDataPage(stored, header, codec, this.leaf, this.#allocate),
        offset: this.#offset,
        level: 0,
        value: 0,
      };
    }
  }

  /** A header does not say how long it is, so one that cannot be parsed is tried again with more bytes. */
  async #readHeader(): Promise<{ header: PageHeader; size: number }> {
    for (let length = 2 ** 10; ; length *= 16) {
      await this.#fetch(length);
      const reader = readerOf(this.#fetched);
      try {
        return { header: parquetHeader(reader), size: reader.offset };
      } catch (error) {
        if (this.#offset + this.#fetched.length >= this.#chunk.end || 16 * length > this.memory.limit)
          throw error;
      }
    }
  }

  async #fetch(length: number): Promise<void> {
    const from = this.#offset + this.#fetched.length;
    const lacking = length - this.#fetched.length;
    if (lacking <= 0 || from >= this.#chunk.end) return;
    const more = await this.#file.read(
      from,
      Math.min(Math.max(lacking, FETCH_BYTES), this.#chunk.end - from),
    );
    this.#fetched = this.#fetched.length > 0 ? Buffer.concat([this.#fetched, more]) : more;
  }
}
