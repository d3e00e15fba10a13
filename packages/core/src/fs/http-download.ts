import { isCompressed } from "../codecs/by-extension.ts";
import { gzip } from "../codecs/zlib.ts";
import { InputError, quoted } from "../errors.ts";
import { fileChanged } from "../read/versions.ts";
import { encodingOf, endedEarly, type HttpOptions, HttpRequest, tagOf, withRetries } from "./http-request.ts";

/** The bytes of a file from a server without ranges. After a drop it asks again, and skips what it has had. */
export async function* download(
  path: string,
  options: HttpOptions,
  signal: AbortSignal | undefined,
): AsyncGenerator<Uint8Array> {
  let request: HttpRequest | undefined;
  let first: { tag: string; encoding: string } | undefined;
  /** How many bytes have been passed on, and how many the current answer has given. */
  let [passed, received] = [0, 0];

  async function start(): Promise<HttpRequest> {
    if (passed > 0 && first?.tag === "") {
      throw new InputError(
        "HTTP",
        "The connection dropped, and this server gives no way to go on from there. Run again.",
        { path },
      );
    }
    request = new HttpRequest(path, options, signal);
    const response = await request.send();
    if (response.statusCode !== 200)
      throw new InputError("HTTP", "The server sent a part where the whole was asked for. Mend the server.", {
        path,
      });
    if (passed > 0 && (first?.tag !== tagOf(response) || first.encoding !== encodingOf(response)))
      throw fileChanged(path, undefined);
    first = { tag: tagOf(response), encoding: encodingOf(response) };
    received = 0;
    return request;
  }

  async function attempt(): Promise<Uint8Array | undefined> {
    try {
      const current = request ?? (await start());
      for (let piece = await current.piece(); piece; piece = await current.piece()) {
        received += piece.length;
        if (received <= passed) continue;
        const fresh = piece.subarray(piece.length - (received - passed));
        passed = received;
        return fresh;
      }
      if (received < passed) throw endedEarly();
      return undefined;
    } catch (error) {
      request?.cancel();
      request = undefined;
      throw error;
    }
  }

  const next = (): Promise<Uint8Array | undefined> => withRetries(path, options, signal, attempt);
  async function* from(start: Uint8Array | undefined): AsyncGenerator<Uint8Array> {
    for (let piece = start; piece; piece = await next()) yield piece;
  }

  try {
    const pieces = from(await next());
    const encoding = first?.encoding ?? "identity";
    // Object stores label a .gz file as encoded, and its extension undoes that.
    if (encoding === "identity" || isCompressed(path)) yield* pieces;
    else if (encoding === "gzip") yield* gzip.stream(pieces);
    else
      throw new InputError(
        "HTTP",
        `The server compressed the file as ${quoted(encoding)}, though asked not to. Download it first.`,
        { path },
      );
  } finally {
    request?.cancel();
  }
}
