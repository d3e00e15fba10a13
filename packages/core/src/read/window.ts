import { InputError } from "../errors.ts";
import type { FileStatus, FileVersion, OpenFile } from "../fs/file-system.ts";
import { LineCounter } from "./lines.ts";

/** The most that is read beyond what was asked for. */
export const READ_SIZE: number = 2 ** 20;

/** Fresh memory costs a page fault every 4 KiB, so a closed window leaves its buffer to the next. */
const SPARE_SIZE = READ_SIZE + 2 ** 18;
let spare: Buffer | undefined;
const NOTHING = Buffer.alloc(0);

/** The part of an open file that is in memory. On a stream it moves forward only. */
export class Window {
  /** The size of the file. A stream's is infinite until its end is reached. */
  size: number;
  /** On a stream, bytes before this offset will not be asked for again. */
  keepFrom = 0;
  readonly status: FileStatus;
  readonly isSeekable: boolean;
  readonly #file: OpenFile;
  /** A stream cannot be read again to find an error's line, so it counts what it drops. */
  readonly #dropped = new LineCounter();
  #buffer: Buffer;
  #start = 0;
  #end = 0;
  #reads = 0;

  constructor(file: OpenFile, status: FileStatus) {
    this.#file = file;
    this.status = status;
    this.isSeekable = status.type === "file";
    this.size = this.isSeekable ? status.length : Infinity;
    this.#buffer = spare ?? Buffer.allocUnsafeSlow(SPARE_SIZE);
    spare = undefined;
  }

  /** Whether `length` bytes from `offset` are in memory, or as many as the file has. */
  holds(offset: number, length: number): boolean {
    if (offset >= this.size) return true;
    return offset >= this.#start && Math.min(offset + length, this.size) <= this.#end;
  }

  /** Makes `holds(offset, length)` true. If that takes a read, it asks for `ahead` bytes. */
  async load(offset: number, length: number, ahead: number = length): Promise<void> {
    if (this.holds(offset, length)) return;
    const goal = Math.min(offset + Math.max(length, ahead), this.size);
    this.#makeRoom(this.isSeekable ? offset : this.keepFrom, goal);
    while (!this.holds(offset, length)) {
      const room = this.#buffer.subarray(this.#end - this.#start, goal - this.#start);
      const count = await this.#file.read(room, this.#end);
      this.#reads++;
      this.#end += count;
      if (count > 0) continue;
      if (this.isSeekable) throw fileChanged(this.status.path, "it was opened");
      this.size = this.#end;
    }
  }

  /** Up to `length` of the bytes in memory from `offset`. Valid until the next load. */
  view(offset: number, length: number): Buffer {
    if (offset >= this.#end || offset < this.#start) return NOTHING;
    const end = Math.min(offset + length, this.#end);
    return this.#buffer.subarray(offset - this.#start, end - this.#start);
  }

  /** Throws if the file has changed since it was opened. */
  async verify(): Promise<void> {
    if (this.#reads < 2 || !this.status.version) return;
    const { version } = await this.#file.stat();
    if (!isSameVersion(this.status.version, version)) {
      throw fileChanged(this.status.path, "it was opened");
    }
  }

  /** The line that holds the byte at `offset`, unless a stream has left it behind. */
  async lineAt(offset: number, signal?: AbortSignal): Promise<number | undefined> {
    if (!this.isSeekable) {
      if (offset < this.#start) return undefined;
      return this.#dropped.copy().add(this.view(this.#start, offset - this.#start)).line;
    }
    const counter = new LineCounter();
    for (let at = 0; at < offset; at += READ_SIZE) {
      signal?.throwIfAborted();
      const length = Math.min(READ_SIZE, offset - at);
      await this.load(at, length);
      counter.add(this.view(at, length));
    }
    return counter.line;
  }

  close(): Promise<void> {
    if (this.#buffer.length === SPARE_SIZE) spare = this.#buffer;
    this.#buffer = NOTHING;
    return this.#file.close();
  }

  #makeRoom(from: number, goal: number): void {
    if (from < this.#start || from > this.#end) {
      if (this.isSeekable) this.#start = this.#end = from;
      else from = this.#end;
    }
    if (goal - this.#start <= this.#buffer.length) return;
    if (!this.isSeekable) this.#dropped.add(this.view(this.#start, from - this.#start));
    const kept = this.view(from, Infinity);
    if (goal - from > this.#buffer.length) {
      this.#buffer = Buffer.allocUnsafeSlow(goal - from + READ_SIZE);
    }
    kept.copy(this.#buffer);
    this.#start = from;
  }
}

export function isSameVersion(a: FileVersion, b: FileVersion | undefined): boolean {
  return a.size === b?.size && a.tag === b.tag;
}

export function fileChanged(path: string, when: string): InputError {
  const reason = `The file has changed since ${when}. Run again once nothing writes to it.`;
  return new InputError("FILE_CHANGED", reason, { path });
}
