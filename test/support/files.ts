import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { localFileSystem } from "inputformat";
import { afterAll } from "vitest";

export const ROOT = join(import.meta.dirname, "../..");

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "inputformat-test-")));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** A new folder with these files in it. A name that ends with a slash is an empty folder. */
export function folder(files = {}) {
  const path = mkdtempSync(join(scratch, "t"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(path, `${name}x`)), { recursive: true });
    if (!name.endsWith("/")) writeFileSync(join(path, name), content);
  }
  return path;
}

export function file(content, name = "input.txt") {
  return join(folder({ [name]: content }), name);
}

/** A job module made of these steps, with the library imported as `lib`. */
export function jobFile(steps, top = "") {
  return file(
    `import * as lib from "inputformat";\n${top}\nexport default lib.defineJob({ ${steps} });`,
    "job.ts",
  );
}

/** A folder with these files, in which Node can find the built package. */
export function project(files = {}) {
  const path = folder({ "package.json": '{ "type": "module" }', "node_modules/": "", ...files });
  symlinkSync(ROOT, join(path, "node_modules/inputformat"));
  return path;
}

/** Puts other content in a file's place, as `rsync -t` does: by a rename, and with the same times. */
export function replaceKeepingTimes(path, content) {
  const { atime, mtime } = statSync(path);
  writeFileSync(`${path}.new`, content);
  utimesSync(`${path}.new`, atime, mtime);
  renameSync(`${path}.new`, path);
}

/** The name and text of each file in a folder. */
export const contentOf = (path) =>
  Object.fromEntries(readdirSync(path).map((name) => [name, readFileSync(join(path, name), "utf8")]));

/** A file system of one file, under any path. Thousands of reads of it take no time. */
export function memoryFs(content) {
  const bytes = Buffer.from(content);
  const version = { size: bytes.length, tag: "" };
  const stat = async (path) => ({ path, type: "file", length: bytes.length, blockSize: 2 ** 26, version });
  return {
    stat,
    list: async () => [],
    getBlockLocations: async () => [],
    open: async (path) => ({
      stat: () => stat(path),
      read: async (into, position) => bytes.copy(into, 0, Math.min(position, bytes.length)),
      close: async () => {},
    }),
  };
}

/** Counts the bytes read through a file system, and the files left open. */
export function counting(inner = localFileSystem) {
  const fs = {
    bytesRead: 0,
    openFiles: 0,
    stat: (path) => inner.stat(path),
    list: (path) => inner.list(path),
    getBlockLocations: (status) => inner.getBlockLocations(status),
    async open(path) {
      const opened = await inner.open(path);
      fs.openFiles++;
      return {
        stat: () => opened.stat(),
        async read(into, position) {
          const count = await opened.read(into, position);
          fs.bytesRead += count;
          return count;
        },
        async close() {
          fs.openFiles--;
          await opened.close();
        },
      };
    },
  };
  return fs;
}

/** The names of the parts in an output folder, with their folders. */
export const partsIn = (path) =>
  readdirSync(path, { recursive: true })
    .filter((name) => /(^|\/)part-[^/]*$/.test(name))
    .sort();
