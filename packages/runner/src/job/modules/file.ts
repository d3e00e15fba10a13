/** A file of a job as it is on disk now. */
import { readFileSync, statSync } from "node:fs";
import { crc32 } from "node:zlib";
import { isTypeScript } from "./resolve.ts";
import { tsconfigFor } from "./tsconfig.ts";

export interface File {
  path: string;
  text: string;
  stamp: string;
  /** A checksum of the text and `settings`, whatever the line endings. Output folders store it, so the way it is made must not change. */
  checksum: number;
  /** What its tsconfig says that changes its meaning. */
  settings: { legacy: boolean; emitDecoratorMetadata: boolean; assignsFields: boolean };
}

/** Changes whenever the file does, and is far quicker to get than its checksum. It is empty if the file is gone. */
function stampOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : "";
}

export function readFile(path: string): File {
  const [stamp, text] = [stampOf(path), readFileSync(path, "utf8")];
  const mayMatter =
    isTypeScript(path) || (path.endsWith("js") && text.includes("@") && !path.includes("node_modules"));
  const tsconfig = mayMatter ? tsconfigFor(path) : {};
  const decorator = {
    legacy: tsconfig.experimentalDecorators === true,
    emitDecoratorMetadata: tsconfig.emitDecoratorMetadata === true,
  };
  const assignsFields = tsconfig.useDefineForClassFields === false;
  const stored = JSON.stringify({
    decorator,
    assumptions: { setPublicClassFields: assignsFields },
    typescript: { removeClassFieldsWithoutInitializer: assignsFields },
  });
  const checksum = crc32(stored, crc32(text.replaceAll("\r\n", "\n")));
  return { path, text, stamp, checksum, settings: { ...decorator, assignsFields } };
}

export function hasChanged({
  path,
  stamp,
  checksum,
}: {
  path: string;
  stamp?: string;
  checksum: number;
}): boolean {
  const now = stampOf(path);
  return now !== stamp && (now === "" || readFile(path).checksum !== checksum);
}
