import { OptionError } from "../errors.ts";
import { DEFAULT_BLOCK_SIZE, type FileStatus, type FileSystem, type OpenFile } from "./file-system.ts";

/** Presents bytes that can be read once as an open file. */
export function openStream(path: string, stream: AsyncIterable<Uint8Array>): OpenFile {
  const pieces = stream[Symbol.asyncIterator]();
  let rest: Uint8Array = new Uint8Array();
  return {
    stat: async () => streamStatus(path),
    async read(into) {
      while (rest.length === 0) {
        const { done, value } = await pieces.next();
        if (done) return 0;
        if (!(value instanceof Uint8Array)) {
          throw new OptionError(`An input stream must yield bytes, not a ${typeof value}.`);
        }
        rest = value;
      }
      const count = Math.min(rest.length, into.length);
      into.set(rest.subarray(0, count));
      rest = rest.subarray(count);
      return count;
    },
    close: async () => void (await pieces.return?.()),
  };
}

/** A file system in which every path is this one stream. */
export function streamFileSystem(stream: AsyncIterable<Uint8Array>): FileSystem {
  return {
    stat: async (path) => streamStatus(path),
    list: async () => [],
    open: async (path) => openStream(path, stream),
    getBlockLocations: async () => [],
  };
}

function streamStatus(path: string): FileStatus {
  return { path, type: "stream", length: 0, blockSize: DEFAULT_BLOCK_SIZE };
}
