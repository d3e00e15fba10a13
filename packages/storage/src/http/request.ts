/** A GET of a URL, with its credentials and its redirects. */
import type { IncomingMessage } from "node:http";
import { InputError } from "@inputformat/core";
import { type ByteRange, Exchange } from "./exchange.ts";
import type { Remote } from "./remote.ts";
import { transientErrorOf } from "./retry.ts";
import { parseUrl, secretHeaders } from "./secrets.ts";

const MAX_REDIRECTS = 10;

export class HttpRequest extends Exchange {
  /** Where the request goes. After `send`, that is where its redirects led. */
  url: URL;
  readonly #home: URL;

  /** With `target`, it goes straight to where the URL redirected before. */
  constructor(remote: Remote, target?: URL) {
    super(remote);
    this.#home = Object.assign(parseUrl(remote.path), { username: "", password: "" });
    this.url = target ?? this.#home;
  }

  get isRedirected(): boolean {
    return this.url !== this.#home;
  }

  /** Resolves to a response of status 200, 206 or 416. */
  async send(range?: ByteRange): Promise<IncomingMessage> {
    const { path, login, options } = this.remote;
    for (let redirects = 0; ; redirects++) {
      const { url } = this;
      const headers =
        url.origin === this.#home.origin ? { ...secretHeaders(url, login), ...options.headers } : {};
      const response = await this.start(url, range, { headers });
      const status = response.statusCode ?? 0;
      if (status === 200 || status === 206 || status === 416) return response;
      this.cancel();
      const { location } = response.headers;
      const next = status >= 300 && status < 400 && location && URL.parse(location, url.href);
      if (!(next && /^https?:$/.test(next.protocol) && redirects < MAX_REDIRECTS))
        throw transientErrorOf(response) ?? refusal(status, path);
      this.url = next;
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
