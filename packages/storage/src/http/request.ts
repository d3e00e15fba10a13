/**
 * One GET, with its redirects and a time limit on every wait. It is built on `node:http`, since
 * fetch decodes a cut-off body without a word, and undici takes each thread 70 ms to load.
 */
import type { ClientRequest, IncomingMessage, OutgoingHttpHeaders } from "node:http";
import { InputError } from "@inputformat/core";
import manifest from "../../../../package.json" with { type: "json" };
import { proxyAgentFor } from "./proxy.ts";
import type { Remote } from "./remote.ts";
import { TransientError } from "./retry.ts";
import { parseUrl, secretHeaders } from "./secrets.ts";

/** The network's own failures that trying again will not fix. */
const PERMANENT = /ENOTFOUND|CERT|SSL|TLS|UNABLE_TO_VERIFY|ERR_INVALID/;
const MAX_REDIRECTS = 10;

export class HttpRequest {
  /** Where the request goes. After `send`, that is where its redirects led. */
  url: URL;
  readonly #remote: Remote;
  readonly #home: URL;
  #request: ClientRequest | undefined;
  #body: AsyncIterator<Buffer> | undefined;

  /** With `target`, it goes straight to where the URL redirected before. */
  constructor(remote: Remote, target?: URL) {
    this.#remote = remote;
    this.#home = Object.assign(parseUrl(remote.path), { username: "", password: "" });
    this.url = target ?? this.#home;
  }

  get isRedirected(): boolean {
    return this.url !== this.#home;
  }

  /** Resolves to a response of status 200, 206 or 416. `range` is inclusive, as in HTTP. */
  async send(range?: [first: number, last: number]): Promise<IncomingMessage> {
    for (let redirects = 0; ; redirects++) {
      const response = await this.#get(range);
      const status = response.statusCode ?? 0;
      if (status === 200 || status === 206 || status === 416) return response;
      this.cancel();
      const { location, "retry-after": after = "" } = response.headers;
      const next = status >= 300 && status < 400 && location && URL.parse(location, this.url.href);
      if (next && /^https?:$/.test(next.protocol) && redirects < MAX_REDIRECTS) {
        this.url = next;
      } else if (status === 408 || status === 429 || status >= 500) {
        throw new TransientError(
          `status ${status}`,
          1000 * Number(after) || Date.parse(after) - Date.now() || 0,
        );
      } else {
        throw refusal(status, this.#remote.path);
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

  async #get(range?: [first: number, last: number]): Promise<IncomingMessage> {
    const { url } = this;
    const { login, options, signal } = this.#remote;
    const headers: OutgoingHttpHeaders = {
      "user-agent": `${manifest.name}/${manifest.version}`,
      ...(url.origin === this.#home.origin && { ...secretHeaders(url, login), ...options.headers }),
      "accept-encoding": "identity",
      ...(range && { range: `bytes=${range[0]}-${range[1]}` }),
    };
    const { get } = await (url.protocol === "https:" ? import("node:https") : import("node:http"));
    const agent = await proxyAgentFor(url);
    signal?.throwIfAborted();
    const response = await this.#inTime(
      new Promise<IncomingMessage>((resolve, reject) => {
        this.#request = get(url, { headers, agent }, resolve).on("error", reject);
      }),
    );
    this.#body = response.on("error", () => {})[Symbol.asyncIterator]();
    return response;
  }

  async #inTime<T>(waiting: Promise<T>): Promise<T> {
    const { path, options, signal } = this.#remote;
    const { timeout = 15_000 } = options;
    let giveUp = (): void => {};
    // A request that waits for a proxy's tunnel has no socket yet, and does not end when it is destroyed.
    const late = new Promise<never>((_, reject) => {
      giveUp = () => reject({ code: `no answer for ${timeout / 1000} s` });
    });
    const timer = setTimeout(giveUp, signal?.aborted ? 0 : timeout);
    signal?.addEventListener("abort", giveUp);
    try {
      return await Promise.race([waiting, late]);
    } catch (error) {
      this.cancel();
      signal?.throwIfAborted();
      // Only the code is passed on, since a message can hold the whole URL.
      const why = (error as NodeJS.ErrnoException).code ?? "the connection failed";
      throw PERMANENT.test(why)
        ? new InputError("HTTP", `Cannot reach the server (${why}). Check the URL.`, { path })
        : new TransientError(why);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", giveUp);
    }
  }
}

/** How to give a server a password or a token, for messages. */
export const HOW_TO_SIGN_IN =
  "Give credentials with --http-header, INPUTFORMAT_HTTP_HEADERS or INPUTFORMAT_HTTP_LOGINS, in every process that reads the file";

function refusal(status: number, path: string): InputError {
  if (status === 404 || status === 410)
    return new InputError("NOT_FOUND", `The server has no such file (status ${status}). Check the URL.`, {
      path,
    });
  let remedy = "Check the URL";
  if (status === 401 || status === 403)
    remedy = `${HOW_TO_SIGN_IN}, and check that a signed URL has not expired`;
  if (status === 407) remedy = "Put the proxy's user:password@ into its variable, such as https_proxy";
  return new InputError("HTTP", `The server refused with status ${status}. ${remedy}.`, { path });
}
