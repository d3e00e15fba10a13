/** The file system for `s3:` URLs. Its code loads on demand, since every thread of a job loads this file. */
import {
  type BlockLocation,
  checkNames,
  checkOption,
  checkText,
  type FileStatus,
  type FileSystem,
  type FileWriter,
  type FolderOptions,
  type OpenFile,
  type OpenOptions,
} from "@inputformat/core";
import { checkHttpOptions, DEFAULT_CONCURRENCY, HTTP_OPTIONS } from "../http/remote.ts";
import type { S3Options } from "./options.ts";
import type { S3Store } from "./store.ts";

export const S3_SCHEMES: readonly string[] = ["s3", "s3a", "s3n"];

/** Objects in Amazon S3, or in a server that speaks its protocol. A prefix is a folder. */
export class S3FileSystem implements FileSystem {
  readonly concurrency: number;
  readonly hasContentTags = true;
  readonly #options: S3Options;
  #loading: Promise<S3Store> | undefined;

  constructor(options: S3Options = {}) {
    checkNames(options, [...HTTP_OPTIONS, "region", "endpoint", "profile", "credentials", "anonymous"]);
    checkHttpOptions(options);
    const { region, profile, anonymous } = options;
    for (const [name, text] of Object.entries({ region, profile })) checkText(name, text);
    checkOption("anonymous", anonymous, typeof anonymous === "boolean", "true or false");
    this.concurrency = options.concurrency ?? DEFAULT_CONCURRENCY;
    this.#options = { ...options };
  }

  async stat(path: string, options?: OpenOptions): Promise<FileStatus | undefined> {
    return (await this.#store()).stat(path, options);
  }

  async list(path: string, options?: FolderOptions): Promise<FileStatus[]> {
    return (await this.#store()).list(path, options);
  }

  async open(path: string, options?: OpenOptions): Promise<OpenFile> {
    return (await this.#store()).open(path, options);
  }

  async getBlockLocations(): Promise<BlockLocation[]> {
    return [];
  }

  async writer(): Promise<FileWriter> {
    return (await this.#store()).writer();
  }

  #store(): Promise<S3Store> {
    this.#loading ??= import("./store.ts").then(({ S3Store }) => new S3Store(this.#options));
    return this.#loading;
  }
}
