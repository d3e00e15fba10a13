import { unescape as percentDecode } from "node:querystring";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "../errors.ts";

/** The options of `HttpFileSystem`. */
export interface HttpOptions {
  /** How long to wait for an answer, or for more of one, in milliseconds. Default: 15,000. */
  timeout?: number;
  /** How often in a row to try again after 429, 5xx, a timeout or a dropped connection. Default: 4. */
  retries?: number;
  /** Added to every request, such as `authorization`. */
  headers?: Record<string, string>;
}

const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 30_000;
/** The network's own failures that trying again will not mend. */
const PERMANENT = /ENOTFOUND|CERT|SSL|TLS|UNABLE_TO_VERIFY|bad port|redirect count/;

/** A failure that may pass. */
class Transient extends Error {
  readonly retryAfterMs: number;

  constructor(message: string, retryAfterMs = 0) {
    super(message);
    this.retryAfterMs = retryAfterMs;
  }
}

/** One GET, whose every wait has a time limit. */
export class HttpRequest {
  readonly #path: string;
  readonly #options: HttpOptions;
  readonly #signal: AbortSignal | undefined;
  readonly #abort = new AbortController();
  #body: ReadableStreamDefaultReader<Uint8Array> | undefined;

  constructor(path: string, options: HttpOptions, signal: AbortSignal | undefined) {
    this.#path = path;
    this.#options = options;
    this.#signal = signal;
  }

  /** Resolves to a response of status 200, 206 or 416. `range` is inclusive, as in HTTP. */
  async send(range?: [first: number, last: number]): Promise<Response> {
    const path = this.#path;
    if (!URL.canParse(path))
      throw new InputError("NOT_FOUND", "This is not a valid URL. Check it.", { path });
    const url = new URL(path);
    const headers = new Headers(this.#options.headers);
    // With a range, fetch asks for the identity encoding by itself.
    if (range) headers.set("range", `bytes=${range[0]}-${range[1]}`);
    else headers.set("accept-encoding", "identity");
    if (url.username || url.password) {
      headers.set(
        "authorization",
        `Basic ${Buffer.from(percentDecode(`${url.username}:${url.password}`)).toString("base64")}`,
      );
      url.username = url.password = "";
    }
    const response = await this.#inTime(fetch(url, { headers, signal: this.#abort.signal }));
    this.#body = response.body?.getReader();
    const { status } = response;
    if (status === 200 || status === 206 || status === 416) return response;
    this.cancel();
    if (status === 408 || status === 429 || status >= 500) {
      throw new Transient(`status ${status}`, 1000 * Number(response.headers.get("retry-after")) || 0);
    }
    if (status === 404 || status === 410)
      throw new InputError("NOT_FOUND", `The server has no such file (status ${status}). Check the URL.`, {
        path,
      });
    const remedy =
      status === 401 || status === 403
        ? "Check the credentials, and that a signed URL has not expired"
        : "Check the URL";
    throw new InputError("HTTP", `The server refused with status ${status}. ${remedy}.`, { path });
  }

  /** The next piece of the body, or `undefined` after the last. */
  async piece(): Promise<Uint8Array | undefined> {
    return this.#body && (await this.#inTime(this.#body.read())).value;
  }

  cancel(): void {
    this.#abort.abort();
  }

  async #inTime<T>(waiting: Promise<T>): Promise<T> {
    const { timeout = 15_000 } = this.#options;
    const cancel = (): void => this.cancel();
    const timer = setTimeout(cancel, this.#signal?.aborted ? 0 : timeout);
    this.#signal?.addEventListener("abort", cancel);
    try {
      return await waiting;
    } catch (error) {
      this.#signal?.throwIfAborted();
      if (this.#abort.signal.aborted) throw new Transient(`no answer for ${timeout / 1000} s`);
      // Only the cause's code is passed on, since the errors of fetch can hold the whole URL.
      const { code, message } = Object((error as Error).cause);
      const why = String(code ?? message ?? "the connection failed").replace(/\S+:\/\/\S+/g, "a URL");
      if (PERMANENT.test(why))
        throw new InputError("HTTP", `Cannot reach the server (${why}). Check the URL.`, {
          path: this.#path,
        });
      throw new Transient(why);
    } finally {
      clearTimeout(timer);
      this.#signal?.removeEventListener("abort", cancel);
    }
  }
}

export function endedEarly(): Error {
  return new Transient("the answer ended early");
}

/** Tries again after failures that may pass, with pauses that double. */
export async function withRetries<T>(
  path: string,
  { retries = 4 }: HttpOptions,
  signal: AbortSignal | undefined,
  attempt: () => Promise<T>,
): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Transient)) throw error;
      if (failures >= retries) {
        throw new InputError(
          "HTTP",
          `The request failed ${failures + 1} times (${error.message}). Check the server, and run again.`,
          { path },
        );
      }
      // The spread keeps many workers from all coming back at once.
      const pause = Math.max(FIRST_PAUSE_MS * 2 ** failures * (1 + Math.random() / 2), error.retryAfterMs);
      await sleep(Math.min(pause, LONGEST_PAUSE_MS), undefined, { signal }).catch(() =>
        signal?.throwIfAborted(),
      );
    }
  }
}
