/** Reads a file by range requests, and holds every answer to one version of it. */
import type { IncomingMessage } from "node:http";
import { type FileStatus, type FileVersion, fileChanged, InputError, type OpenFile } from "@inputformat/core";
import type { ByteRange, Exchange } from "./exchange.ts";
import type { Remote } from "./remote.ts";
import { rangeOf, strongTag, tagOf } from "./response.ts";
import { endedEarly, withRetries } from "./retry.ts";

/** Enough to serve the few small reads around a cut. */
const SMALLEST_REQUEST = 2 ** 11;

/** An answer that is being read. */
export interface Transfer {
  request: Exchange;
  /** The offset of `rest`, and where the answer ends. */
  position: number;
  end: number;
  rest: Uint8Array;
}

/** Reads on in one answer for as long as reads follow each other, so the connection does the reading ahead. */
export abstract class RangedFile implements OpenFile {
  protected readonly remote: Remote;
  /** Every answer is held to this, unless the file may grow. */
  protected readonly version: FileVersion;
  #transfer: Transfer | undefined;

  constructor(remote: Remote, version: FileVersion) {
    this.remote = remote;
    this.version = version;
  }

  abstract stat(): Promise<FileStatus>;

  /** Asks for a range once, and gives what `accept` makes of the answer. */
  protected abstract start(range: ByteRange): Promise<Transfer>;

  async read(into: Uint8Array, position: number, until = 0): Promise<number> {
    const { size } = this.version;
    if (position >= size) return 0;
    const end = Math.min(Math.max(until, position + into.length, position + SMALLEST_REQUEST), size);
    return withRetries(this.remote, async () => {
      if (this.#transfer?.position !== position || position === this.#transfer.end) {
        await this.close();
        this.#transfer = await this.start([position, end - 1]);
      }
      const transfer = this.#transfer;
      try {
        while (transfer.position < Math.min(position + into.length, transfer.end)) {
          await this.#copySlice(transfer, into.subarray(transfer.position - position));
        }
      } catch (error) {
        this.#transfer = undefined;
        transfer.request.cancel();
        // Bytes that arrive before a connection drops reset the count of retries.
        if (transfer.position === position || error instanceof InputError) throw error;
      }
      return transfer.position - position;
    });
  }

  async close(): Promise<void> {
    const transfer = this.#transfer;
    this.#transfer = undefined;
    if (transfer) await transfer.request.release(transfer.end - transfer.position - transfer.rest.length);
  }

  /** Throws unless an answer is that range of this version. `isPlain` says that the server has not compressed it. */
  protected accept(
    request: Exchange,
    response: IncomingMessage,
    [position, asked]: ByteRange,
    isPlain = true,
  ): Transfer {
    const version = this.version;
    const { first, last, size } = rangeOf(response);
    const length = Number(response.headers["content-length"] ?? last + 1 - first);
    const isSame =
      version.growing ||
      ((size || version.size) === version.size && tagOf(response) === strongTag(version.tag));
    const isAsAsked = first === position && last >= first && last <= asked && length === last + 1 - first;
    if (isSame && response.statusCode === 206 && isPlain && isAsAsked)
      return { request, position, end: last + 1, rest: new Uint8Array() };
    request.cancel();
    throw !isSame || response.statusCode === 416
      ? fileChanged(this.remote.path, version)
      : this.#wrongRange();
  }

  async #copySlice(transfer: Transfer, into: Uint8Array): Promise<void> {
    if (transfer.rest.length === 0) {
      const slice = await transfer.request.read();
      if (!slice) throw endedEarly();
      if (transfer.position + slice.length > transfer.end) throw this.#wrongRange();
      transfer.rest = slice;
    }
    const count = Math.min(transfer.rest.length, into.length);
    into.set(transfer.rest.subarray(0, count));
    transfer.rest = transfer.rest.subarray(count);
    transfer.position += count;
  }

  #wrongRange(): InputError {
    const reason =
      "The server answered a range request with other bytes, or compressed them. Fix the server, or download the file.";
    return new InputError("HTTP", reason, { path: this.remote.path });
  }
}
