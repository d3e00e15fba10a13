/** Writes one joined file. */
import { gzipSync } from "node:zlib";
import { type Content, encodingNamed, type FileSplit, UTF8 } from "@inputformat/core";
import type { JoinedLayout } from "@inputformat/formats/list";
import { DurableFile, type Pending } from "@inputformat/runner/sink";

const WRITE_BYTES = 2 ** 20;
export const LF: Buffer = Buffer.from("\n");

export interface JoinedFile extends Pending {
  records: number;
}

/** What a read of a joined file must find. */
export interface Contents {
  /** The kind of its inputs' layout, which stands for their header and dialect. */
  kind: string;
  /** The bytes of its records, without what ends them. */
  recordBytes: number;
}

/** One joined file. It has the encoding, the BOM and the line end of its first input, since many readers refuse a mix. */
export class Output {
  /** The files whose records it holds. */
  readonly inputs: FileSplit[] = [];
  terminator: Uint8Array | undefined;
  readonly #file: DurableFile;
  readonly #layout: JoinedLayout;
  readonly #isGzipped: boolean;
  /** Set if the reader had to turn the text into UTF-8. */
  readonly #encode: ((text: string) => Buffer) | undefined;
  #buffer = Buffer.allocUnsafe(2 * WRITE_BYTES);
  #length = 0;
  /** How much of the buffer has gone into the file. */
  #flushedBytes = 0;
  #records = 0;
  #recordBytes = 0;
  #isClosed = false;

  constructor(path: string, layout: JoinedLayout, { charset, start }: Content, isGzipped: boolean) {
    this.#file = new DurableFile(path, { isChecked: false });
    this.#layout = layout;
    this.#isGzipped = isGzipped;
    this.#encode =
      charset.isUtf8 && charset !== UTF8 ? encodingNamed(charset.name).charset.encode : undefined;
    this.terminator = layout.terminator;
    if (start > 0 || /^UTF-(16|32)[LB]E$/.test(charset.name)) this.#put(Buffer.from("\ufeff"));
  }

  get contents(): Contents {
    return { kind: this.#layout.kind, recordBytes: this.#recordBytes };
  }

  get isFull(): boolean {
    return this.#length >= WRITE_BYTES;
  }

  /** Whether the file stays within `size` with so many more bytes, if those are stored as the earlier ones were. */
  async hasRoom(more: number, size: number): Promise<boolean> {
    const { checksum } = this.#file;
    if (this.#isClosed) return false;
    if (checksum.bytes + this.#length + more <= size) return true;
    if (!this.#isGzipped || this.#records === 0) return false;
    // Only compressing what waits shows how much room is left.
    if (this.#length > 0) await this.flush();
    return checksum.bytes + (more * checksum.bytes) / this.#flushedBytes <= size;
  }

  add(record: Uint8Array, terminator: Uint8Array): void {
    if (this.#records === 0) this.#putTop(terminator);
    this.#records++;
    this.#recordBytes += record.length;
    this.#put(record);
    this.#put(terminator);
    if (!this.#layout.terminator) return;
    // A file's last record may end in the start of its delimiter, as "b\n" does with "\n\n". Nothing can follow it then.
    const at = this.#length - terminator.length;
    this.#isClosed =
      this.#buffer.indexOf(terminator, at - Math.min(record.length, terminator.length - 1)) < at;
    if (this.#isClosed) this.#length = at;
  }

  async flush(): Promise<void> {
    const bytes = this.#buffer.subarray(0, this.#length);
    const encoded = this.#encode?.(bytes.toString()) ?? bytes;
    await this.#file.write(this.#isGzipped ? gzipSync(encoded) : encoded);
    this.#flushedBytes += bytes.length;
    this.#length = 0;
  }

  async finish(): Promise<JoinedFile> {
    if (this.#records === 0) this.#putTop(LF);
    await this.flush();
    return { ...(await this.#file.finish()), records: this.#records };
  }

  close(): Promise<void> {
    return this.#file.close();
  }

  #putTop(terminator: Uint8Array): void {
    this.terminator = terminator;
    for (const line of this.#layout.top ?? []) for (const bytes of [line, terminator]) this.#put(bytes);
  }

  #put(bytes: Uint8Array): void {
    const end = this.#length + bytes.length;
    if (end > this.#buffer.length)
      this.#buffer = Buffer.concat([this.#buffer.subarray(0, this.#length)], 2 * end);
    this.#buffer.set(bytes, this.#length);
    this.#length = end;
  }
}
