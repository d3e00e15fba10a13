/** Buffers the bytes of an open file, and checks that the file does not change under its reader. */
import { InputError } from "../base/errors.ts";
import type { FileStatus, FileVersion, OpenFile } from "../fs/file-system.ts";
import { readAtOnce } from "../fs/local.ts";
import { copyBytes, openStream, streamStatus } from "../fs/stream.ts";
import { checkVersion, fileChanged } from "../fs/versions.ts";
import { type LineCount, LineCounter } from "./lines.ts";

/** The most that is read beyond what was asked for. */
const READ_SIZE = 2 ** 20;
/** Slices are decoded into strings, which are cheap only while they are short. */
const SLICE_SIZE = 2 ** 18;
/** A buffer for at least `LONG` bytes gets room to grow, of up to `MAX_ROOM`. */
const LONG = 2 ** 23;
const MAX_ROOM = 2 ** 28;

/** Fresh memory costs a page fault every 4 KiB, so a closed window leaves its buffer to the next. */
const SPARE_SIZE = READ_SIZE + 2 ** 18;
let spare: Buffer | undefined;
const NOTHING = Buffer.alloc(0);
const DONE = Promise.resolve();
/** Stands for a file that has been read whole, and so is never read again. */
const CLOSED = { close: () => DONE } as OpenFile;

/** The part of an open file that is in memory. On a stream it moves forward only. */
export class Window {
  /** The size of the file. A stream's is infinite until its end is reached. */
  size: number;
  /** How far reading has come. A stream does not keep the bytes before this offset. */
  keepFrom = 0;
  /** The state of the file that is being read. If it is growing, the window ends at its size. */
  readonly version: FileVersion | undefined;
  readonly path: string;
  readonly isSeekable: boolean;
  readonly mayBeDecompressed: boolean;
  readonly #file: OpenFile;
  /** A stream cannot be read again to find an error's line, so it counts what it drops. */
  readonly #dropped = new LineCounter();
  /** Bytes that are passed on as `slices` have their lines counted where they end up. */
  #countsLines = true;
  /** How far lines have been counted. */
  counted: { offset: number; lines: LineCounter } | undefined;
  #buffer: Buffer;
  #start = 0;
  #end = 0;
  #reads = 0;
  #lastRead = Promise.resolve(0);
  #derived: Window | undefined;

  /** A window on a file that must still be at the version `planned`, if that is given. It owns the file even if it throws. */
  static async open(file: OpenFile, path: string, planned: FileVersion | undefined): Promise<Window> {
    try {
      const status = { ...(await file.stat()), path };
      if (status.type === "folder")
        throw new InputError("NOT_A_FILE", "Not a file. Plan splits for a folder with getSplits().", {
          path,
        });
      if (planned) await checkVersion(file, status, planned);
      return new Window(
        file,
        planned?.growing ? { ...status, length: planned.size, version: planned } : status,
      );
    } catch (error) {
      await file.close();
      throw error;
    }
  }

  /** A window that holds a whole small local file, if that can be had without waiting. */
  static ofSmallFile(path: string, version: FileVersion): Window | undefined {
    const window = new Window(CLOSED, { path, type: "file", length: version.size, blockSize: 0, version });
    window.#end = version.size;
    if (readAtOnce(path, version, window.#buffer)) return window;
    window.close();
    return undefined;
  }

  /** A window on content from `offset` on. `read` gives some of the bytes from a position, and none at their end. */
  static ofContent(
    path: string,
    offset: number,
    lines: LineCount,
    read: (position: number) => Promise<Uint8Array[]>,
  ): Window {
    async function* slices(): AsyncGenerator<Uint8Array> {
      for (let at = offset, more = await read(at); more.length > 0; more = await read(at))
        for (const slice of more) {
          at += slice.length;
          yield slice;
        }
    }
    const window = new Window(openStream(path, slices()), streamStatus(path));
    window.#start = window.#end = window.keepFrom = offset;
    Object.assign(window.#dropped, lines);
    return window;
  }

  constructor(file: OpenFile, status: FileStatus) {
    this.#file = file;
    this.path = status.path;
    this.version = status.version;
    this.mayBeDecompressed = status.mayBeDecompressed === true;
    this.isSeekable = status.type === "file";
    this.size = this.isSeekable ? status.length : Infinity;
    this.#buffer = spare ?? Buffer.allocUnsafeSlow(SPARE_SIZE);
    spare = undefined;
  }

  /** The bytes from `offset` up to `end`. Each slice is valid until the next is asked for. */
  async *slices(offset: number, end: number = Infinity): AsyncGenerator<Uint8Array> {
    this.#countsLines = false;
    for (let at = offset; at < Math.min(end, this.size); ) {
      this.keepFrom = at;
      await this.load(at, 1, end);
      const slice = this.view(at, Math.min(SLICE_SIZE, end - at));
      if (slice.length > 0) yield slice;
      at += slice.length;
    }
  }

  /** Whether `length` bytes from `offset` are in memory, or as many as the file has. */
  holds(offset: number, length: number): boolean {
    if (offset >= this.size) return true;
    return offset >= this.#start && Math.min(offset + length, this.size) <= this.#end;
  }

  /** Makes `holds(offset, length)` true. If that takes a read, it reads ahead towards the offset `until`. */
  async load(offset: number, length: number, until = 0): Promise<void> {
    if (this.holds(offset, length)) return;
    const goal = Math.min(offset + Math.max(length, Math.min(until - offset, READ_SIZE)), this.size);
    this.#makeRoom(this.isSeekable ? offset : this.keepFrom, goal);
    while (!this.holds(offset, length)) {
      const room = this.#buffer.subarray(this.#end - this.#start, goal - this.#start);
      const count = await this.#readInto(room, Math.min(until, this.size));
      this.#reads++;
      this.#end += count;
      if (count > 0) continue;
      if (this.isSeekable) throw fileChanged(this.path, this.version);
      this.size = this.#end;
    }
  }

  /** The reads of a stream are chained, so that a failure repeats. Asked again, a failed stream would seem to have ended. */
  #readInto(room: Uint8Array, until: number): Promise<number> {
    if (this.isSeekable) return this.#file.read(room, this.#end, until);
    const read = (): Promise<number> => this.#file.read(room, this.#end, until);
    this.#lastRead = this.#lastRead.then(read);
    return this.#lastRead;
  }

  /** Reads a stream on from `keepFrom`, without a copy here. Nothing else may use the window after it. */
  async readOn(into: Uint8Array): Promise<number> {
    const held = this.view(this.keepFrom, into.length);
    copyBytes(held, into);
    const count = held.length || (this.keepFrom < this.size ? await this.#file.read(into, this.keepFrom) : 0);
    this.keepFrom += count;
    this.#reads++;
    return count;
  }

  /** Lets a stream go by up to `offset`, without keeping it. */
  async skipTo(offset: number): Promise<void> {
    while (!this.isSeekable && this.#end < Math.min(offset, this.size)) {
      this.keepFrom = this.#end;
      await this.load(this.#end, 1, Infinity);
    }
  }

  /** Whether there is a byte at `offset`. */
  async reaches(offset: number): Promise<boolean> {
    if (!this.isSeekable && offset >= this.#end) await this.load(offset, 1, Infinity);
    return offset < this.size;
  }

  /** Throws unless the file is at this version or, if that allows it, has only grown. */
  async checkVersion(version: FileVersion): Promise<void> {
    await checkVersion(this.#file, { ...(await this.#file.stat()), path: this.path }, version);
  }

  /** Up to `length` of the bytes in memory from `offset`. Valid until the next load. */
  view(offset: number, length: number): Buffer {
    if (offset >= this.#end || offset < this.#start) return NOTHING;
    const end = Math.min(offset + length, this.#end);
    return this.#buffer.subarray(offset - this.#start, end - this.#start);
  }

  /** A file that came in one read had no time to change while it was read. */
  get mayHaveChanged(): boolean {
    return this.#reads > 1;
  }

  /** Throws if the file has changed since it was opened. */
  async verify(): Promise<void> {
    if (this.mayHaveChanged && this.version) await this.checkVersion(this.version);
  }

  /** The line that holds the byte at `offset`, unless a stream has left it behind. Rising offsets cost one pass in all. */
  async lineAt(offset: number, signal?: AbortSignal): Promise<number | undefined> {
    if (!this.isSeekable) return this.lineInMemory(offset);
    if (!this.counted || this.counted.offset > offset) this.counted = { offset: 0, lines: new LineCounter() };
    for (const counted = this.counted; counted.offset < Math.min(offset, this.size); ) {
      signal?.throwIfAborted();
      await this.load(counted.offset, 1, Infinity);
      this.lineInMemory(Math.min(offset, this.#end));
    }
    return this.counted.lines.line;
  }

  /** `lineAt`, if that takes no read. */
  lineInMemory(offset: number): number | undefined {
    let counted = this.counted;
    if (!counted || counted.offset > offset || counted.offset < this.#start) {
      if (offset < this.#start || (this.isSeekable && this.#start > 0)) return undefined;
      counted = { offset: this.#start, lines: this.#dropped.copy() };
    }
    if (this.isSeekable && offset > this.#end) return undefined;
    const bytes = this.view(counted.offset, offset - counted.offset);
    counted.offset += bytes.length;
    this.counted = counted;
    return counted.lines.add(bytes).line;
  }

  /** A window on bytes that are made from this one's. Closing this one closes that too. */
  derive(bytes: AsyncIterable<Uint8Array>): Window {
    this.#derived = new Window(openStream(this.path, bytes), streamStatus(this.path));
    return this.#derived;
  }

  /** The last window in the chain that `derive` has made, which is the one that is scanned. */
  get last(): Window {
    return this.#derived?.last ?? this;
  }

  close(): Promise<void> {
    return this.#derived ? this.#derived.close().then(() => this.#release()) : this.#release();
  }

  #release(): Promise<void> {
    if (this.#buffer.length === SPARE_SIZE) spare = this.#buffer;
    this.#buffer = NOTHING;
    return this.#file.close();
  }

  #makeRoom(from: number, goal: number): void {
    if (from < this.#start || from > this.#end) {
      if (this.isSeekable) this.#start = this.#end = from;
      else from = this.#end;
    }
    // A buffer that has grown is used from its start again, so that only a long record touches much of it.
    const isNearStart = from - this.#start <= Math.max(SPARE_SIZE, this.#end - from);
    if (goal - this.#start <= this.#buffer.length && isNearStart) return;
    if (!this.isSeekable && this.#countsLines) this.#dropped.add(this.view(this.#start, from - this.#start));
    const kept = this.view(from, Infinity);
    const length = goal - from;
    if (length > this.#buffer.length) {
      // Memory that is never touched costs nothing, and ample room saves a long record from being copied again and again.
      const room = length < LONG ? READ_SIZE : Math.min(4 * length, MAX_ROOM);
      this.#buffer = Buffer.allocUnsafeSlow(length + room);
    }
    kept.copy(this.#buffer);
    this.#start = from;
  }
}
