/** The file system for `http:` and `https:` URLs. Its code loads on demand, since every thread of a job loads this file. */
import {
  type BlockLocation,
  checkNames,
  type FileStatus,
  type FileSystem,
  type OpenFile,
  type OpenOptions,
  openStream,
  type StatOptions,
} from "@inputformat/core";
import {
  checkHttpOptions,
  DEFAULT_CONCURRENCY,
  HTTP_OPTIONS,
  type HttpOptions,
  type Remote,
} from "./remote.ts";
import { loginIn, parseUrl, rememberedLogin, takeLogin } from "./secrets.ts";

/** Files behind `http:` and `https:` URLs, read by range requests. A server without ranges or versions gives a stream. */
export class HttpFileSystem implements FileSystem {
  readonly concurrency: number;
  readonly #options: HttpOptions;

  constructor(options: HttpOptions = {}) {
    checkNames(options, HTTP_OPTIONS);
    checkHttpOptions(options);
    this.concurrency = options.concurrency ?? DEFAULT_CONCURRENCY;
    this.#options = { ...options };
  }

  /**
   * A URL is never a glob, so one that is not found is an error at once. A path that a user gives is sent
   * only with its own login, so that one caller's password does not open the file to the next.
   */
  async stat(path: string, { signal, isListed }: StatOptions = {}): Promise<FileStatus> {
    const { probe } = await import("./status.ts");
    const login = isListed ? rememberedLogin(path) : loginIn(parseUrl(path));
    const status = await probe({ path, login, options: this.#options, signal });
    return { ...status, path: takeLogin(path) };
  }

  async list(): Promise<FileStatus[]> {
    return [];
  }

  /** What the plan knows about the file saves asking for it. */
  async open(path: string, { signal, version: planned, isStream }: OpenOptions = {}): Promise<OpenFile> {
    const [{ downloadStatus, probe }, { HttpFile }, { download }] = await Promise.all([
      import("./status.ts"),
      import("./file.ts"),
      import("./download.ts"),
    ]);
    const remote: Remote = { path, login: rememberedLogin(path), options: this.#options, signal };
    const version = isStream ? undefined : (planned ?? (await probe(remote)).version);
    if (version) return new HttpFile(remote, version);
    return { ...openStream(path, download(remote), signal), stat: async () => downloadStatus(path) };
  }

  async getBlockLocations(): Promise<BlockLocation[]> {
    return [];
  }
}
