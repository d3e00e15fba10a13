/** What an object store must offer to hold a job's output. It has no rename, so a file stays hidden as an upload that is not yet complete. */

/** A file that is being uploaded in parts. */
export interface Upload {
  path: string;
  id: string;
}

/** A small file, as it is now. */
export interface StoredFile {
  bytes: Uint8Array;
  /** Changes whenever the content does. */
  tag: string;
  /** How long ago it was written, by the store's own clock. */
  ageMs: number;
}

/** The writing side of a `FileSystem`. */
export interface FileWriter {
  /** Resolves to `undefined` if there is no such file. */
  get(path: string): Promise<StoredFile | undefined>;
  /** Writes a file whole, and gives its tag. It gives `undefined`, and writes nothing, unless the file has `ifTag`, where null stands for no file. */
  put(path: string, bytes: Uint8Array, ifTag?: string | null): Promise<string | undefined>;
  /** A file that does not exist is no error. */
  remove(path: string): Promise<void>;
  startUpload(path: string): Promise<Upload>;
  /** Gives the part's tag. Parts count from 1, and all but the last have 8 MiB or more. */
  uploadPart(upload: Upload, number: number, bytes: Uint8Array, signal?: AbortSignal): Promise<string>;
  /** Makes the file appear. It gives `false` if there is no such upload. */
  completeUpload(upload: Upload, tags: readonly string[]): Promise<boolean>;
  /** An upload that does not exist is no error. */
  abortUpload(upload: Upload): Promise<void>;
  /** The open uploads whose paths start with `prefix`. */
  listUploads(prefix: string): Promise<Upload[]>;
}
