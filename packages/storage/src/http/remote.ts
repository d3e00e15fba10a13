/** What every request for a file needs to know. */

/** The options of `HttpFileSystem`. */
export interface HttpOptions {
  /** How long to wait for an answer, or for more of one, in milliseconds. Default: 15,000. */
  timeout?: number;
  /** How often in a row to try again after 429, 5xx, a timeout or a dropped connection. Default: 4. */
  retries?: number;
  /** Added to every request to the URL's own server, such as `authorization`. */
  headers?: Record<string, string>;
}

/** A file on a server, and how to ask for it. */
export interface Remote {
  path: string;
  /** The `user:password` for its own server. */
  login: string | undefined;
  options: HttpOptions;
  signal: AbortSignal | undefined;
}
