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
import { endedEarly, type HttpOptions, HttpRequest, withRetries } from "./http-request.ts";
import { streamStatus } from "./stream.ts";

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
    return new HttpFile(path, this.#options, {}).stat();
  }

  async list(): Promise<FileStatus[]> {
    return [];
  }

  async open(path: string, options: OpenOptions = {}): Promise<OpenFile> {
    return new HttpFile(path, this.#options, options);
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
class HttpFile implements OpenFile {
  readonly #path: string;
  readonly #options: HttpOptions;
  readonly #signal: AbortSignal | undefined;
  readonly #mayGrow: boolean;
  /** Every answer is held to this. A planned version saves asking for it. */
  #status: FileStatus | undefined;
  /** The version of a file without ranges, which lets a dropped transfer start again. */
  #streamTag: string | undefined;
  #transfer: Transfer | undefined;

  constructor(path: string, options: HttpOptions, { signal, version }: OpenOptions) {
    this.#path = path;
    this.#options = options;
    this.#signal = signal;
    this.#mayGrow = version?.growing === true;
    this.#status = version && fileStatus(path, version);
  }

  async stat(): Promise<FileStatus> {
    if (!this.#status || this.#mayGrow) this.#status = await this.#retrying(() => this.#probe());
    return this.#status;
  }

  async read(into: Uint8Array, position: number, until = 0): Promise<number> {
    const status = this.#status ?? (await this.stat());
    const size = status.type === "file" ? status.length : Infinity;
    if (position >= size) return 0;
    const end = Math.min(Math.max(until, position + into.length, position + SMALLEST_REQUEST), size);
    return this.#retrying(async () => {
      if (this.#transfer?.position !== position || position === this.#transfer.end) {
        await this.close();
        this.#transfer = await (status.version
          ? this.#requestRange(position, end, status.version)
          : this.#requestAll(position));
      }
      const transfer = this.#transfer;
      let count = 0;
      // A stream's bytes are passed on as they come, and a range's are gathered into one long read.
      do {
        const bytes = await this.#take(transfer, into.length - count).catch((error) => {
          this.#transfer = undefined;
          transfer.request.cancel();
          if (count === 0 || error instanceof InputError) throw error;
        });
        if (!bytes) break;
        into.set(bytes, count);
        count += bytes.length;
      } while (status.version && count < into.length && transfer.position < transfer.end);
      return count;
    });
  }

  async close(): Promise<void> {
    const transfer = this.#transfer;
    this.#transfer = undefined;
    if (transfer) await release(transfer.request, transfer.end - transfer.position - transfer.rest.length);
  }

  /** A GET and not a HEAD, since a signed URL is good for one method. */
  async #probe(): Promise<FileStatus> {
    const request = new HttpRequest(this.#path, this.#options, this.#signal);
    const response = await request.send([0, 0]);
    await release(request, response.status === 206 ? 1 : Infinity);
    const { size } = rangeOf(response);
    const isEmpty =
      response.status === 416 || (response.status === 200 && response.headers.get("content-length") === "0");
    if (isEmpty) return fileStatus(this.#path, { size: 0, tag: tagOf(response) });
    return isPlainRange(response) && size > 0
      ? fileStatus(this.#path, { size, tag: tagOf(response) })
      : streamStatus(this.#path);
  }

  async #requestRange(position: number, end: number, version: FileVersion): Promise<Transfer> {
    const request = new HttpRequest(this.#path, this.#options, this.#signal);
    const response = await request.send([position, end - 1]);
    const { first, last, size } = rangeOf(response);
    const length = Number(response.headers.get("content-length") ?? last + 1 - first);
    const hasChanged =
      response.status === 416 ||
      (!this.#mayGrow && !isSameVersion(version, { size: size || version.size, tag: tagOf(response) }));
    if (
      !hasChanged &&
      isPlainRange(response) &&
      first === position &&
      last >= first &&
      last < end &&
      length === last + 1 - first
    ) {
      return { request, position, end: last + 1, rest: new Uint8Array() };
    }
    request.cancel();
    throw hasChanged ? fileChanged(this.#path, version) : this.#wrongRange();
  }

  async #requestAll(position: number): Promise<Transfer> {
    const request = new HttpRequest(this.#path, this.#options, this.#signal);
    const response = await request.send();
    const transfer = { request, position: 0, end: Infinity, rest: new Uint8Array() };
    try {
      if (response.status !== 200) throw this.#wrongRange();
      if (position > 0 && this.#streamTag !== tagOf(response)) throw fileChanged(this.#path, undefined);
      if (position > 0 && this.#streamTag === "") {
        const reason = "The connection dropped, and this server gives no way to go on from there. Run again.";
        throw new InputError("HTTP", reason, { path: this.#path });
      }
      this.#streamTag = tagOf(response);
      while (transfer.position < position)
        if (!(await this.#take(transfer, position - transfer.position))) throw endedEarly();
      return transfer;
    } catch (error) {
      request.cancel();
      throw error;
    }
  }

  /** Up to `most` more bytes of an answer, or `undefined` at the end of one that has no range. */
  async #take(transfer: Transfer, most: number): Promise<Uint8Array | undefined> {
    while (transfer.rest.length === 0) {
      const piece = await transfer.request.piece();
      if (!piece && transfer.end === Infinity) return undefined;
      if (!piece) throw endedEarly();
      if (transfer.position + piece.length > transfer.end) throw this.#wrongRange();
      transfer.rest = piece;
    }
    const bytes = transfer.rest.subarray(0, most);
    transfer.rest = transfer.rest.subarray(bytes.length);
    transfer.position += bytes.length;
    return bytes;
  }

  #retrying<T>(attempt: () => Promise<T>): Promise<T> {
    return withRetries(this.#path, this.#options, this.#signal, attempt);
  }

  #wrongRange(): InputError {
    const reason =
      "The server answered a range request with other bytes, or compressed them. Mend the server, or download the file.";
    return new InputError("HTTP", reason, { path: this.#path });
  }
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
function rangeOf({ headers }: Response): { first: number; last: number; size: number } {
  const [, first, last, size] = /^bytes (\d+)-(\d+)\/(\d+)$/.exec(headers.get("content-range") ?? "") ?? [];
  return { first: Number(first), last: Number(last), size: Number(size) };
}

function isPlainRange({ status, headers }: Response): boolean {
  return status === 206 && (headers.get("content-encoding") ?? "identity") === "identity";
}

function tagOf({ headers }: Response): string {
  return headers.get("etag") ?? headers.get("last-modified") ?? "";
}
