/** A file that goes to an object store in parts, while it is being written. */
import { type FileWriter, joinBytes, type Upload } from "@inputformat/core";
import type { Checksum, Pending } from "../job/outcome.ts";
import { addTo, type NewFile, writing } from "./durable-file.ts";

const PART_BYTES = 2 ** 23;
/** An upload has at most 10,000 parts, so their size doubles each time that this many have been sent. */
const PARTS_OF_ONE_SIZE = 1000;
const PARTS_UNDER_WAY = 3;

export class UploadedFile implements NewFile {
  readonly checksum: Checksum = { bytes: 0, crc32: 0 };
  readonly #writer: FileWriter;
  readonly #path: string;
  readonly #mayHold: boolean;
  readonly #cancel = new AbortController();
  readonly #waiting: Uint8Array[] = [];
  #sentBytes = 0;
  #upload: Promise<Upload> | undefined;
  readonly #tags: Promise<string>[] = [];
  #isFinished = false;

  /** With `mayHold`, a small file stays in memory until it is published, which then takes one request and not three. */
  constructor(writer: FileWriter, path: string, mayHold = false) {
    this.#writer = writer;
    this.#path = path;
    this.#mayHold = mayHold;
  }

  async write(bytes: Uint8Array): Promise<void> {
    addTo(this.checksum, bytes);
    this.#waiting.push(new Uint8Array(bytes));
    const size = PART_BYTES * 2 ** Math.floor(this.#tags.length / PARTS_OF_ONE_SIZE);
    if (this.checksum.bytes - this.#sentBytes < size) return;
    await this.#tags.at(-PARTS_UNDER_WAY);
    this.#send();
  }

  async finish(): Promise<Pending> {
    if (this.#mayHold && !this.#upload)
      return { ...this.checksum, file: "", content: joinBytes(this.#waiting) };
    if (this.checksum.bytes > this.#sentBytes || !this.#upload) this.#send();
    const tags = await Promise.all(this.#tags);
    const { id } = await (this.#upload as Promise<Upload>);
    this.#isFinished = true;
    return { ...this.checksum, file: id, tags };
  }

  /** If the abort fails, the run that owns the output tries again when it ends. */
  async close(): Promise<void> {
    if (this.#isFinished) return;
    this.#isFinished = true;
    this.#cancel.abort();
    await Promise.allSettled(this.#tags);
    await this.#upload?.then((upload) => this.#writer.abortUpload(upload)).catch(() => {});
  }

  #send(): void {
    const [number, bytes] = [this.#tags.length + 1, joinBytes(this.#waiting.splice(0))];
    this.#upload ??= this.#writer.startUpload(this.#path);
    const upload = this.#upload;
    const tag = writing(this.#path, async () =>
      this.#writer.uploadPart(await upload, number, bytes, this.#cancel.signal),
    );
    tag.catch(() => {});
    this.#tags.push(tag);
    this.#sentBytes = this.checksum.bytes;
  }
}
