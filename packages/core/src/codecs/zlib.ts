import type { Transform } from "node:stream";
import zlib from "node:zlib";
import { InputError } from "../errors.ts";
import { afterZeros, type Codec, damaged, expandsTooFar } from "./codec.ts";

type Engine = Transform & zlib.Zlib;

const OUTPUT_SIZE = 2 ** 18;

export const gzip: Codec = zlibCodec("gzip", zlib.createGunzip, zlib.gunzipSync);
export const deflate: Codec = zlibCodec("deflate", zlib.createInflate, zlib.inflateSync);

export const zstd: Pick<Codec, "stream"> = {
  stream(pieces) {
    const create = (zlib as { createZstdDecompress?: typeof zlib.createGunzip }).createZstdDecompress;
    // Some versions of Node end quietly on a truncated frame. A whole one leaves an added zero unread.
    if (create) return inflateMembers("zstd", create, withFinalZero(pieces), true);
    throw new InputError(
      "COMPRESSION",
      "Reading .zst needs Node 22.15 or later. Upgrade Node, or decompress the file with zstd -d.",
    );
  },
};

function zlibCodec(name: string, create: typeof zlib.createGunzip, inflate: typeof zlib.gunzipSync): Codec {
  return {
    stream: (pieces) => inflateMembers(name, create, pieces, false),
    whole(bytes, maxOutputLength) {
      try {
        return inflate(bytes, { maxOutputLength });
      } catch (error) {
        throw (error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE"
          ? expandsTooFar(maxOutputLength)
          : damaged(name, error);
      }
    },
  };
}

/** zlib stops without a word at zeros or at a second stream, so each time it ends, a new one starts on what it left. */
async function* inflateMembers(
  name: string,
  create: typeof zlib.createGunzip,
  input: AsyncIterable<Uint8Array>,
  mustLeaveBytes: boolean,
): AsyncGenerator<Uint8Array> {
  const pieces = input[Symbol.asyncIterator]();
  const next = async (): Promise<Uint8Array | undefined> => (await pieces.next()).value;
  let piece = await next();
  let fed = 0;

  async function feed(engine: Engine): Promise<void> {
    for (fed = 0; piece && !engine.destroyed; piece = await next()) {
      fed += piece.length;
      await new Promise((written) => engine.write(piece, written));
      if (engine.bytesWritten < fed || engine.destroyed) return;
    }
    engine.end();
  }

  try {
    while (piece) {
      const engine = create({ chunkSize: OUTPUT_SIZE });
      feed(engine).catch((error) => engine.destroy(error));
      yield* engine;
      if (!piece && mustLeaveBytes) throw new Error("unexpected end of file");
      piece &&= afterZeros(piece.subarray(piece.length - (fed - engine.bytesWritten)));
      while (piece?.length === 0) piece = await next().then((bytes) => bytes && afterZeros(bytes));
    }
  } catch (error) {
    throw damaged(name, error);
  } finally {
    await pieces.return?.();
  }
}

async function* withFinalZero(pieces: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let held: Uint8Array | undefined;
  for await (const piece of pieces) {
    const copy = Buffer.from(piece);
    if (held) yield held;
    held = copy;
  }
  if (held) yield Buffer.concat([held, Buffer.of(0)]);
}
