import type { IncomingMessage } from "node:http";
import { InputError } from "../errors.ts";
import { checkInteger, checkNames } from "../options.ts";
import { fileChanged, isSameVersion } from "../read/versions.ts";
import {
  type BlockLocation,
  DEFAULT_BLOCK_SIZE,
  type FileStatus,
  type FileSystem,
  type FileVersion,
  type OpenFile,
  type OpenOptions,
} from "./file-system.ts";
import { download } from "./http-download.ts";
import { encodingOf, endedEarly, type HttpOptions, HttpRequest, tagOf, withRetries } from "./http-request.ts";
import { openStream, streamStatus } from "./stream.ts";

/** Enough to serve the few small reads around a cut. */
const SMALLEST_REQUEST = 2 ** 11;
/** Reading this much that is not wanted is cheaper than a new connection. */
const WORTH_DRAINING = 2 ** 14;

/** Files behind `http:` and `https:` URLs, read by range requests. A server without ranges gives a stream. */
export class HttpFileSystem implements FileSystem {
  readonly #options: HttpOptions;

  constructor(options: HttpOptions = {}) {
    checkNames(options, ["timeout", "retries", "headers"]);
    checkInteger("timeout", options.timeout, 1);
    checkInteger("retries", options.retries, 0);
    this.#options = { ...options };
  }

  /** A URL is never a glob, so one that is not found is an error at once. */
  stat(path: string): Promise<FileStatus> {
    return probe(path, this.#options);
  }

  async list(): Promise<FileStatus[]> {
    return [];
  }

  /** A planned version saves asking for it. */
  async open(path: string, { signal, version: planned }: OpenOptions = {}): Promise<OpenFile> {
    const version = planned ?? (await probe(path, this.#options, signal)).version;
    return version
      ? new RangedFile(path, this.#options, signal, version)
      : openStream(path, download(path, this.#options, signal), signal);
  }

  async getBlockLocations(): Promise<BlockLocation[]> {
    return [];
  }
}

/** An answer that is being read. */
interface Transfer {
  request: HttpRequest;
  /** The offset of `rest`, and where the answer ends. */
  position: number;
  end: number;
  rest: Uint8Array;
}

/** Reads on in one answer for as long as reads follow each other, so the connection does the reading ahead. */
class RangedFile implements OpenFile {
  readonly #path: string;
  readonly #options: HttpOptions;
  readonly #signal: AbortSignal | undefined;
  /** Every answer is held to this, unless the file may grow. */
  readonly #version: FileVersion;
  #transfer: Transfer | undefined;

  constructor(path: string, options: HttpOptions, signal: AbortSignal | undefined, version: FileVersion) {
    this.#path = path;
    this.#options = options;
    this.#signal = signal;
    this.#version = version;
  }

  async stat(): Promise<FileStatus> {
    return this.#version.growing
      ? probe(this.#path, this.#options, this.#signal)
      : fileStatus(this.#path, this.#version);
  }

  async read(into: Uint8Array, position: number, until = 0): Promise<number> {
    const { size } = this.#version;
    if (position >= size) return 0;
    const end = Math.min(Math.max(until, position + into.length, position + SMALLEST_REQUEST), size);
    return withRetries(this.#path, this.#options, this.#signal, async () => {
      if (this.#transfer?.position !== position || position === this.#transfer.end) {
        await this.close();
        this.#transfer = await this.#request(position, end);
      }
      const transfer = this.#transfer;
      try {
        while (transfer.position < Math.min(position + into.length, transfer.end)) {
          await this.#copyPiece(transfer, into.subarray(transfer.position - position));
        }
      } catch (error) {
        this.#transfer = undefined;
        transfer.request.cancel();
        // What came before a drop counts, so that only failures in a row use up the retries.
        if (transfer.position === position || error instanceof InputError) throw error;
      }
      return transfer.position - position;
    });
  }

  async close(): Promise<void> {
    const transfer = this.#transfer;
    this.#transfer = undefined;
    if (transfer) await release(transfer.request, transfer.end - transfer.position - transfer.rest.length);
  }

  async #request(position: number, end: number): Promise<Transfer> {
    const version = this.#version;
    const request = new HttpRequest(this.#path, this.#options, this.#signal);
    const response = await request.send([position, end - 1]);
    const { first, last, size } = rangeOf(response);
    const length = Number(response.headers["content-length"] ?? last + 1 - first);
    const isSame =
      version.growing || isSameVersion(version, { size: size || version.size, tag: tagOf(response) });
    if (
      isSame &&
      isPlainRange(response) &&
      first === position &&
      last >= first &&
      last < end &&
      length === last + 1 - first
    ) {
      return { request, position, end: last + 1, rest: new Uint8Array() };
    }
    request.cancel();
    throw !isSame || response.statusCode === 416 ? fileChanged(this.#path, version) : this.#wrongRange();
  }

  async #copyPiece(transfer: Transfer, into: Uint8Array): Promise<void> {
    if (transfer.rest.length === 0) {
      const piece = await transfer.request.piece();
      if (!piece) throw endedEarly();
      if (transfer.position + piece.length > transfer.end) throw this.#wrongRange();
      transfer.rest = piece;
    }
    const count = Math.min(transfer.rest.length, into.length);
    into.set(transfer.rest.subarray(0, count));
    transfer.rest = transfer.rest.subarray(count);
    transfer.position += count;
  }

  #wrongRange(): InputError {
    const reason =
      "The server answered a range request with other bytes, or compressed them. Mend the server, or download the file.";
    return new InputError("HTTP", reason, { path: this.#path });
  }
}

/** A GET and not a HEAD, since a signed URL is good for one method. */
function probe(path: string, options: HttpOptions, signal?: AbortSignal): Promise<FileStatus> {
  return withRetries(path, options, signal, async () => {
    const request = new HttpRequest(path, options, signal);
    const response = await request.send([0, 0]);
    const { statusCode, headers } = response;
    await release(request, statusCode === 206 ? 1 : Infinity);
    const isEmpty =
      headers["content-range"] === "bytes */0" || (statusCode === 200 && headers["content-length"] === "0");
    const size = isEmpty ? 0 : rangeOf(response).size;
    return isEmpty || (isPlainRange(response) && size > 0)
      ? fileStatus(path, { size, tag: tagOf(response) })
      : streamStatus(path);
  });
}

async function release(request: HttpRequest, bytesLeft: number): Promise<void> {
  for (let left = bytesLeft; left >= 0 && bytesLeft <= WORTH_DRAINING; ) {
    const piece = await request.piece().catch(() => undefined);
    if (!piece) return;
    left -= piece.length;
  }
  request.cancel();
}

function fileStatus(path: string, version: FileVersion): FileStatus {
  return { path, type: "file", length: version.size, blockSize: DEFAULT_BLOCK_SIZE, version };
}

/** Each is NaN if the answer has no range. */
function rangeOf({ headers }: IncomingMessage): { first: number; last: number; size: number } {
  const [, first, last, size] = /^bytes (\d+)-(\d+)\/(\d+)$/.exec(headers["content-range"] ?? "") ?? [];
  return { first: Number(first), last: Number(last), size: Number(size) };
}

function isPlainRange(response: IncomingMessage): boolean {
  return response.statusCode === 206 && encodingOf(response) === "identity";
}
