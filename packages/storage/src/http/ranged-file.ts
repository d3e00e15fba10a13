/** Reads a file by range requests, and holds every answer to one version of it. */
import { type FileStatus, type FileVersion, fileChanged, InputError, type OpenFile } from "@inputformat/core";
import type { Remote } from "./remote.ts";
import { HttpRequest } from "./request.ts";
import { isPlainRange, rangeOf, strongTag, tagOf } from "./response.ts";
import { endedEarly, withRetries } from "./retry.ts";
import { fileStatus, probe, release } from "./status.ts";

/** Enough to serve the few small reads around a cut. */
const SMALLEST_REQUEST = 2 ** 11;
const MAX_TARGETS = 1000;

/** Where the URL of each version of a file has redirected to, so that each range need not ask again. */
const targets = new Map<string, URL>();

/** An answer that is being read. */
interface Transfer {
  request: HttpRequest;
  /** The offset of `rest`, and where the answer ends. */
  position: number;
  end: number;
  rest: Uint8Array;
}

/** Reads on in one answer for as long as reads follow each other, so the connection does the reading ahead. */
export class RangedFile implements OpenFile {
  readonly #remote: Remote;
  /** Every answer is held to this, unless the file may grow. */
  readonly #version: FileVersion;
  #transfer: Transfer | undefined;

  constructor(remote: Remote, version: FileVersion) {
    this.#remote = remote;
    this.#version = version;
  }

  async stat(): Promise<FileStatus> {
    return this.#version.growing ? probe(this.#remote) : fileStatus(this.#remote.path, this.#version);
  }

  async read(into: Uint8Array, position: number, until = 0): Promise<number> {
    const { size } = this.#version;
    if (position >= size) return 0;
    const end = Math.min(Math.max(until, position + into.length, position + SMALLEST_REQUEST), size);
    return withRetries(this.#remote, async () => {
      if (this.#transfer?.position !== position || position === this.#transfer.end) {
        await this.close();
        this.#transfer = await this.#start(position, end);
      }
      const transfer = this.#transfer;
      try {
        while (transfer.position < Math.min(position + into.length, transfer.end)) {
          await this.#copyPiece(transfer, into.subarray(transfer.position - position));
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
    if (transfer) await release(transfer.request, transfer.end - transfer.position - transfer.rest.length);
  }

  async #start(position: number, end: number): Promise<Transfer> {
    const { path, login } = this.#remote;
    const name = [path, login, this.#version.tag].join(" ");
    const target = targets.get(name);
    // A target may have expired, as a signed URL does. Whatever fails there, the file's own URL has the last word.
    const transfer =
      (target && (await this.#request(position, end, target).catch(() => undefined))) ??
      (await this.#request(position, end));
    if (targets.size >= MAX_TARGETS) targets.clear();
    if (transfer.request.isRedirected) targets.set(name, transfer.request.url);
    else targets.delete(name);
    return transfer;
  }

  async #request(position: number, end: number, target?: URL): Promise<Transfer> {
    const version = this.#version;
    const request = new HttpRequest(this.#remote, target);
    const response = await request.send([position, end - 1]);
    const { first, last, size } = rangeOf(response);
    const length = Number(response.headers["content-length"] ?? last + 1 - first);
    const isSame =
      version.growing ||
      ((size || version.size) === version.size && tagOf(response) === strongTag(version.tag));
    const isAsAsked = first === position && last >= first && last < end && length === last + 1 - first;
    if (isSame && isPlainRange(response) && isAsAsked)
      return { request, position, end: last + 1, rest: new Uint8Array() };
    request.cancel();
    throw !isSame || response.statusCode === 416
      ? fileChanged(this.#remote.path, version)
      : this.#wrongRange();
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
      "The server answered a range request with other bytes, or compressed them. Fix the server, or download the file.";
    return new InputError("HTTP", reason, { path: this.#remote.path });
  }
}
