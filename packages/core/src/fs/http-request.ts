import type { ClientRequest, IncomingMessage, OutgoingHttpHeaders } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "../errors.ts";

/** The options of `HttpFileSystem`. */
export interface HttpOptions {
  /** How long to wait for an answer, or for more of one, in milliseconds. Default: 15,000. */
  timeout?: number;
  /** How often in a row to try again after 429, 5xx, a timeout or a dropped connection. Default: 4. */
  retries?: number;
  /** Added to every request to the URL's own server, such as `authorization`. */
  headers?: Record<string, string>;
}

const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 30_000;
/** The network's own failures that trying again will not mend. */
const PERMANENT = /ENOTFOUND|CERT|SSL|TLS|UNABLE_TO_VERIFY|ERR_INVALID/;
const MOST_REDIRECTS = 10;

/** A failure that may pass. */
class Transient extends Error {
  readonly retryAfterMs: number;

  constructor(message: string, retryAfterMs = 0) {
    super(message);
    this.retryAfterMs = retryAfterMs;
  }
}

/** One GET, whose every wait has a time limit. It does not use fetch, which decodes a cut-off body without a word. */
export class HttpRequest {
  readonly #path: string;
  readonly #options: HttpOptions;
  readonly #signal: AbortSignal | undefined;
  #request: ClientRequest | undefined;
  #body: AsyncIterator<Buffer> | undefined;

  constructor(path: string, options: HttpOptions, signal: AbortSignal | undefined) {
    this.#path = path;
    this.#options = options;
    this.#signal = signal;
  }

  /** Resolves to a response of status 200, 206 or 416. `range` is inclusive, as in HTTP. */
  async send(range?: [first: number, last: number]): Promise<IncomingMessage> {
    const path = this.#path;
    if (!URL.canParse(path))
      throw new InputError(
        "NOT_FOUND",
        "This is not a valid URL. Check it, and percent-encode any password.",
        { path },
      );
    let url = new URL(path);
    const { origin } = url;
    for (let redirects = 0; ; redirects++) {
      const headers = {
        "accept-encoding": "identity",
        ...(url.origin === origin && this.#options.headers),
        ...(range && { range: `bytes=${range[0]}-${range[1]}` }),
      };
      const response = await this.#get(url, headers);
      const {
        statusCode: status = 0,
        headers: { location, "retry-after": after = "" },
      } = response;
      if (status === 200 || status === 206 || status === 416) return response;
      this.cancel();
      const next =
        status >= 300 &&
        status < 400 &&
        location &&
        URL.canParse(location, url.href) &&
        new URL(location, url);
      if (next && /^https?:$/.test(next.protocol) && redirects < MOST_REDIRECTS) {
        if (next.origin === url.origin)
          Object.assign(next, { username: url.username, password: url.password });
        url = next;
      } else if (status === 408 || status === 429 || status >= 500) {
        throw new Transient(`status ${status}`, 1000 * Number(after) || Date.parse(after) - Date.now() || 0);
      } else {
        throw refusal(status, path);
      }
    }
  }

  /** The next piece of the body as it was sent, or `undefined` after the last. */
  async piece(): Promise<Buffer | undefined> {
    return this.#body && (await this.#inTime(this.#body.next())).value;
  }

  cancel(): void {
    this.#request?.destroy();
  }

  async #get(url: URL, headers: OutgoingHttpHeaders): Promise<IncomingMessage> {
    const { get } = await (url.protocol === "https:" ? import("node:https") : import("node:http"));
    const response = await this.#inTime(
      new Promise<IncomingMessage>((resolve, reject) => {
        this.#request = get(url, { headers }, resolve).on("error", reject);
      }),
    );
    this.#body = response.on("error", () => {})[Symbol.asyncIterator]();
    return response;
  }

  async #inTime<T>(waiting: Promise<T>): Promise<T> {
    const { timeout = 15_000 } = this.#options;
    let isLate = false;
    const giveUp = (): void => {
      isLate = true;
      this.cancel();
    };
    const timer = setTimeout(giveUp, this.#signal?.aborted ? 0 : timeout);
    this.#signal?.addEventListener("abort", giveUp);
    try {
      const result = await waiting;
      if (isLate) throw new Error("late");
      return result;
    } catch (error) {
      this.#signal?.throwIfAborted();
      // Only the code is passed on, since a message can hold the whole URL.
      const why = isLate
        ? `no answer for ${timeout / 1000} s`
        : ((error as NodeJS.ErrnoException).code ?? "the connection failed");
      throw PERMANENT.test(why)
        ? new InputError("HTTP", `Cannot reach the server (${why}). Check the URL.`, { path: this.#path })
        : new Transient(why);
    } finally {
      clearTimeout(timer);
      this.#signal?.removeEventListener("abort", giveUp);
    }
  }
}

function refusal(status: number, path: string): InputError {
  if (status === 404 || status === 410)
    return new InputError("NOT_FOUND", `The server has no such file (status ${status}). Check the URL.`, {
      path,
    });
  const remedy =
    status === 401 || status === 403
      ? "Check the credentials, and that a signed URL has not expired"
      : "Check the URL";
  return new InputError("HTTP", `The server refused with status ${status}. ${remedy}.`, { path });
}

/** What tells one state of a file from another, or "" if the server gives nothing. */
export function tagOf({ headers }: IncomingMessage): string {
  return headers.etag ?? headers["last-modified"] ?? "";
}

export function encodingOf({ headers }: IncomingMessage): string {
  return headers["content-encoding"]?.toLowerCase() ?? "identity";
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
