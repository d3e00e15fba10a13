/** The members of zip archives, on whatever file system holds those. */
import {
  type BlockLocation,
  type FileStatus,
  type FileSystem,
  type FileVersion,
  type FolderOptions,
  InputError,
  isSameVersion,
  memberPath,
  type OpenFile,
  type OpenOptions,
  openStored,
  openStream,
  placingDamage,
  type StatOptions,
  splitMemberPath,
  type Window,
} from "@inputformat/core";
import type { Directory, Member } from "./directory.ts";

/** A member's version is its archive's, whose size and tag are kept in the member's tag. */
const MEMBER_TAG = /^zip (\d+) (.*)$/s;

interface Archive {
  /** The path by which the archive was asked for. */
  given: string;
  status: FileStatus & { version: FileVersion };
  directory: Directory;
}

/** A path that leads into no archive is left to the holder. */
export class ZipFileSystem implements FileSystem {
  readonly #holder: FileSystem;
  /** The members of one archive are mostly read one after another. */
  #latest: Archive | undefined;

  constructor(holder: FileSystem) {
    this.#holder = holder;
  }

  async stat(path: string, options: StatOptions = {}): Promise<FileStatus | undefined> {
    const found = await this.#find(path, options);
    return found ? statusOf(found.archive, found.name) : this.#holder.stat(path, options);
  }

  async list(path: string, options?: FolderOptions): Promise<FileStatus[]> {
    const found = await this.#find(path, { signal: options?.signal, isListed: true });
    if (!found) return this.#holder.list(path, options);
    return [...(found.archive.directory.folders.get(found.name) ?? [])].flatMap(
      (name) => statusOf(found.archive, name) ?? [],
    );
  }

  /** A member can be read only from its start, so once it is open it is a stream. */
  async open(path: string, options: OpenOptions = {}): Promise<OpenFile> {
    const found = await this.#find(path, { ...options, isListed: true });
    if (!found) return this.#holder.open(path, options);
    const member = found.archive.directory.members.get(found.name);
    if (!member) throw new InputError("NOT_FOUND", "The archive has no such file. Check the path.", { path });
    const status: FileStatus = { ...(statusOf(found.archive, found.name) as FileStatus), type: "stream" };
    const { contentOf } = await import("./member.ts");
    const window = await this.#open(found.archive.status, options);
    const stream = openStream(path, placingDamage(contentOf(window, member, path)), options.signal);
    return { ...stream, stat: async () => status, close: () => stream.close().finally(() => window.close()) };
  }

  async getBlockLocations(file: FileStatus): Promise<BlockLocation[]> {
    return MEMBER_TAG.test(file.version?.tag ?? "") ? [] : this.#holder.getBlockLocations(file);
  }

  async #find(
    path: string,
    { signal, version, isListed }: OpenOptions & StatOptions,
  ): Promise<{ archive: Archive; name: string } | undefined> {
    const { archive: given, member = "" } = splitMemberPath(path) ?? {};
    if (given === undefined) return undefined;
    const name = member.replace(/\/+$/, "");
    const [, size, tag] = MEMBER_TAG.exec(version?.tag ?? "") ?? [];
    const latest =
      this.#latest?.given === given || this.#latest?.status.path === given ? this.#latest : undefined;
    // The planned version saves asking for the archive, which is held to it when it is opened.
    if (latest && isSameVersion(latest.status.version, { size: Number(size), tag, stamp: version?.stamp }))
      return { archive: latest, name };
    const status = await this.#holder.stat(given, { signal, isListed });
    if (status?.type === "stream")
      throw new InputError("NOT_A_FILE", "A zip archive is read from its end. Save it as a file.", {
        path: given,
      });
    if (status?.type !== "file") return undefined;
    const versioned = { ...status, version: status.version ?? { size: status.length, tag: "" } };
    if (latest && status.version && isSameVersion(latest.status.version, status.version))
      return { archive: latest, name };
    const { readDirectory } = await import("./directory.ts");
    const window = await this.#open(versioned, { signal });
    const archive = {
      given,
      status: versioned,
      directory: await readDirectory(window).finally(() => window.close()),
    };
    if (status.version) this.#latest = archive;
    return { archive, name };
  }

  #open({ path, version }: Archive["status"], { signal }: OpenOptions): Promise<Window> {
    return openStored({ path, version: version.tag ? version : undefined }, { fs: this.#holder, signal });
  }
}

function statusOf({ status, directory }: Archive, name: string): FileStatus | undefined {
  const { blockSize, realPath, version } = status;
  const place = {
    path: memberPath(status.path, name),
    blockSize,
    ...(realPath && { realPath: memberPath(realPath, name) }),
  };
  if (directory.folders.has(name)) return { ...place, type: "folder", length: 0 };
  const member: Member | undefined = directory.members.get(name);
  return (
    member && {
      ...place,
      type: "file",
      length: member.size,
      version: { ...version, size: member.size, tag: `zip ${version.size} ${version.tag}` },
    }
  );
}
