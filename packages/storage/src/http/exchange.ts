/**
 * One request and its answer, with a time limit on every wait. It is built on `node:http`, since
 * fetch decodes a cut-off body without a word, and undici takes each thread 70 ms to load.
 */
import { setMaxListeners } from "node:events";
import type { ClientRequest, IncomingMessage } from "node:http";
import type { RequestOptions } from "node:https";
import { InputError } from "@inputformat/core";
import manifest from "../../../../package.json" with { type: "json" };
import { proxyAgentFor } from "./proxy.ts";
import type { Remote } from "./remote.ts";
import { TransientError } from "./retry.ts";

/** The network's own failures that trying again will not fix. */
const PERMANENT = /ENOTFOUND|CERT|SSL|TLS|UNABLE_TO_VERIFY|ERR_INVALID/;
/** Reading this much that is not wanted is cheaper than a new connection. */
const WORTH_DRAINING = 2 ** 14;
const SLICE_BYTES = 2 ** 18;

/** Both ends are included, as in HTTP. */
export type ByteRange = [first: number, last: number];

export class Exchange {
  protected readonly remote: Remote;
  #request: ClientRequest | undefined;
  #body: AsyncIterator<Buffer> | undefined;

  constructor(remote: Remote) {
    this.remote = remote;
    // Many requests wait on one signal, and Node would take more than ten for a leak.
    if (remote.signal) setMaxListeners(0, remote.signal);
  }

  /** Resolves once the headers of the answer are there. */
  async start(
    url: URL,
    range: ByteRange | undefined,
    options: RequestOptions,
    body?: Uint8Array,
  ): Promise<IncomingMessage> {
    const headers = {
      "user-agent": `${manifest.name}/${manifest.version}`,
      ...options.headers,
      "accept-encoding": "identity",
      ...(range && { range: `bytes=${range[0]}-${range[1]}` }),
    };
    const { request } = process.getBuiltinModule(
      url.protocol === "https:" ? "node:https" : "node:http",
    ) as typeof import("node:https");
    const agent = await proxyAgentFor(url);
    this.remote.signal?.throwIfAborted();
    const sent = request(url, { ...options, headers, agent } as RequestOptions);
    this.#request = sent;
    const answered = new Promise<IncomingMessage>((resolve, reject) =>
      sent.on("response", resolve).on("error", reject),
    );
    answered.catch(() => {});
    // Each slice has the time limit to itself. A server may refuse before it has taken them all.
    let early: IncomingMessage | undefined;
    for (let at = 0; body && at < body.length && !early; at += SLICE_BYTES) {
      const taken = new Promise<undefined>((resolve) =>
        sent.write(body.subarray(at, at + SLICE_BYTES), () => resolve(undefined)),
      );
      early = await this.#inTime(Promise.race([answered, taken]));
    }
    if (early) early.on("end", () => this.cancel());
    else sent.end();
    const response = await this.#inTime(answered);
    this.#body = response.on("error", () => {})[Symbol.asyncIterator]();
    return response;
  }

  /** The next slice of the body as it was sent, or `undefined` after the last. */
  async read(): Promise<Buffer | undefined> {
    return this.#body && (await this.#inTime(this.#body.next())).value;
  }

  cancel(): void {
    this.#request?.destroy();
  }

  /** Ends the exchange. If little of the answer is left, that is read, so that the connection can be used again. */
  async release(bytesLeft: number): Promise<void> {
    for (let left = bytesLeft; left >= 0 && bytesLeft <= WORTH_DRAINING; ) {
      const slice = await this.read().catch(() => undefined);
      if (!slice) return;
      left -= slice.length;
    }
    this.cancel();
  }

  async #inTime<T>(waiting: Promise<T>): Promise<T> {
    const { path, options, signal } = this.remote;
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
