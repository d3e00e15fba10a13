import { codecOf, isCompressed, isTar, mayBePacked, refusePacked } from "../codecs/by-extension.ts";
import { InputError } from "../errors.ts";
import type { FileSystem, FileVersion } from "../fs/file-system.ts";
import { extensionOf } from "../fs/paths.ts";
import { fileSystemOf } from "../fs/registry.ts";
import { openStream, streamStatus } from "../fs/stream.ts";
import { isSameVersion } from "../fs/versions.ts";
import type { Checkpoint, ReadOptions } from "../interfaces.ts";
import { type Charset, UTF8 } from "./charset.ts";
import { Cursor, type CursorLimits } from "./cursor.ts";
import { chooseEncoding, encodingNamed, isUtf8Name, mayHaveBom, transcode } from "./encodings.ts";
import type { Aligned, Head, Source, Syntax } from "./syntax.ts";
import { Window } from "./window.ts";

/** A file this small is read whole at once, and its head is not worth remembering. */
const SMALL_FILE = 2 ** 16;
/** Enough for any BOM or signature, and for a declaration of the encoding. */
const SIGNATURE_BYTES = 16;
const DECLARATION_BYTES = 272;

/** A syntax, with the options that core applies for it. */
export interface Reading<K, V> {
  readonly syntax: Syntax<K, V>;
  readonly maxRecordBytes: number;
  readonly encoding?: string;
  /** The top of the last large file, so that its splits do not each read a long one again. */
  lastTop?: {
    fs: FileSystem;
    path: string;
    version: FileVersion;
    start: number;
    charset: Charset;
    head: Head<unknown, unknown>;
  };
}

/** A file that is open for one syntax, decompressed and in a character set that it can scan. */
export class OpenedFile<K, V> implements Source {
  readonly path: string;
  readonly maxRecordBytes: number;
  /** The bytes as they are stored. */
  readonly stored: Window;
  /** The bytes to scan, which are a stream if they had to be decompressed or transcoded. */
  window: Window;
  start = 0;
  chunkSize: number | undefined;
  charset: Charset = UTF8;
  readonly #reading: Reading<K, V>;
  readonly #fs: FileSystem;
  readonly #windows: Window[];
  #head!: Head<unknown, unknown>;

  /** Opens a file, which must still be at `version` if that is given. */
  static async open<K, V>(
    reading: Reading<K, V>,
    { path, version, isStream }: { path: string; version?: FileVersion; isStream?: boolean },
    { fs = fileSystemOf(path), signal }: Pick<ReadOptions, "fs" | "signal">,
  ): Promise<OpenedFile<K, V>> {
    return new OpenedFile(
      reading,
      path,
      fs,
      await Window.open(await fs.open(path, { signal, version, isStream }), version),
    );
  }

  private constructor(reading: Reading<K, V>, path: string, fs: FileSystem, window: Window) {
    this.#reading = reading;
    this.#fs = fs;
    this.path = path;
    this.maxRecordBytes = reading.maxRecordBytes;
    this.stored = this.window = window;
    this.#windows = [window];
  }

  /** Where scanning starts. Known after `readHead`. */
  get first(): Checkpoint {
    return this.#head.first;
  }

  /** Compressed data that can be read to its end is complete. */
  get isGrowing(): boolean {
    return this.stored.version?.growing === true && !isCompressed(this.path);
  }

  async read(offset: number, length: number): Promise<Buffer> {
    if (!this.window.holds(offset, length)) await this.window.load(offset, length);
    return this.window.view(offset, length);
  }

  /** Must come before `align` and `cursor`, and may replace `window`. With `mayReuse`, a remembered head will do. */
  async readHead(mayReuse: boolean): Promise<void> {
    const { lastTop } = this.#reading;
    const { version, size } = this.stored;
    if (
      mayReuse &&
      lastTop?.fs === this.#fs &&
      lastTop.path === this.path &&
      isSameVersion(lastTop.version, version)
    ) {
      ({ start: this.start, charset: this.charset, head: this.#head } = lastTop);
      return;
    }
    const codec = codecOf(this.path);
    if (codec && !(this.stored.mayBeDecompressed && (await this.#lostItsGzip())))
      this.#readThrough(codec.stream(this.window.pieces(0)));
    this.#head = await this.#decodeHead();
    if (size <= SMALL_FILE || !version || this.window !== this.stored) return;
    const { path, start, charset } = this;
    this.#reading.lastTop = { fs: this.#fs, path, version, start, charset, head: this.#head };
  }

  /** Asks the syntax for a checkpoint, from at most `lookBack` bytes before the cut. */
  async align(cut: number, end: number, lookBack: number): Promise<Aligned<unknown>> {
    const { header, first } = this.#head;
    if (cut <= first.offset) return first;
    const floor = Math.max(first.offset, cut - lookBack);
    return this.#reading.syntax.align?.(this, cut, header, { floor, end });
  }

  cursor(
    from: Checkpoint,
    limits: Pick<CursorLimits, "horizon" | "chunkSize" | "signal">,
  ): Cursor<K, V, unknown> {
    const { syntax, maxRecordBytes } = this.#reading;
    return new Cursor(this.window, syntax.scanner(this.#head.header, from.state), from.offset, {
      horizon: limits.horizon,
      chunkSize: limits.chunkSize,
      signal: limits.signal,
      maxRecordBytes,
      tooLargeAdvice: syntax.tooLargeAdvice,
      isGrowing: this.isGrowing,
    });
  }

  /** The record after a BOM counts as starting at 0, so a cut up to its first byte leaves it behind. */
  cutAt(offset: number): number {
    return offset > 0 && offset <= this.start ? this.start + 1 : offset;
  }

  /** The line that holds the byte at `offset`, where the file is text. */
  async lineAt(offset: number, signal?: AbortSignal): Promise<number | undefined> {
    return this.#reading.syntax.isText ? this.window.lineAt(offset, signal) : undefined;
  }

  close(): Promise<void> {
    const window = this.#windows.pop();
    return this.#windows.length > 0 && window
      ? window.close().then(() => this.close())
      : (window?.close() ?? Promise.resolve());
  }

  async #lostItsGzip(): Promise<boolean> {
    return extensionOf(this.path) === ".gz" && (await this.read(0, 2)).toString("hex") !== "1f8b";
  }

  async #decodeHead(): Promise<Head<unknown, unknown>> {
    const { syntax, encoding } = this.#reading;
    const { window } = this;
    // A slow pipe is not waited on for more than it must be.
    await window.load(0, 1, window.size <= SMALL_FILE || !window.isSeekable ? SMALL_FILE : DECLARATION_BYTES);
    const [firstByte, secondByte] = window.view(0, 2);
    const mayBeSpecial = mayBePacked(firstByte) || mayHaveBom(firstByte) || !secondByte;
    if (syntax.declaredEncoding || mayBeSpecial)
      await window.load(0, syntax.declaredEncoding ? DECLARATION_BYTES : SIGNATURE_BYTES);
    const top = window.view(0, DECLARATION_BYTES);
    if ((mayBeSpecial || isTar(top)) && !syntax.takesAnyBytes)
      refusePacked(top, syntax.isText === true && encoding === undefined);
    if (!syntax.isText) return syntax.head(this);

    const { name, start } = chooseEncoding(top, encoding, syntax.declaredEncoding?.(top));
    this.start = start;
    if (isUtf8Name(name)) return syntax.head(this);
    const { charset, keepsMarkers } = encodingNamed(name);
    if (syntax.markers && keepsMarkers(syntax.markers())) {
      this.charset = charset;
      // Markers that the head recognises may still prove unsafe, and may be why it fails.
      const head = await syntax
        .head(this)
        .catch((error) => (error instanceof InputError ? undefined : Promise.reject(error)));
      if (head && keepsMarkers(syntax.markers(head.header))) return head;
    }
    this.#readThrough(transcode(window.pieces(start), name));
    this.start = 0;
    this.charset = { ...UTF8, name };
    return syntax.head(this);
  }

  #readThrough(bytes: AsyncIterable<Uint8Array>): void {
    this.window = new Window(openStream(this.path, bytes), streamStatus(this.path));
    this.#windows.push(this.window);
  }
}
