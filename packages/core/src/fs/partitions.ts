/** Reads and writes the partition folders of a Hive table's path. */

import { sep } from "node:path";
import { unescape as percentDecoded } from "node:querystring";
import { publicPath } from "../base/errors.ts";
import type { FileStatus } from "./file-system.ts";

/** What Hive and Spark write for a null. */
const NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__";

/** The characters that Hive escapes in a path, with those that it adds on Windows. */
const HIVE_ESCAPES = new RegExp(String.raw`[\0-\x1f"#%'*/:=?\\\x7f{[\]^${sep === "/" ? "" : " <>|"}]`, "g");

/** The values of `name=value` folders, by their names. */
export type Partitions = Record<string, string | null>;

/** The last answer is kept, since a job asks for each record, and a file's records come together. */
let latest: { path: string; partitions: Partitions } | undefined;

/** The `name=value` folders of a path, with their escapes decoded: `{ day: "5" }` for `/sales/day=5/a.csv`. */
export function partitionsOf(path: string): Partitions {
  if (latest?.path !== path) latest = { path, partitions: Object.fromEntries(pairsIn(publicPath(path))) };
  return { ...latest.partitions };
}

/** Gives files the partitions that stand between a folder and them. Those of one folder share an object. */
export function withPartitions(files: FileStatus[], top: string, from = 0): void {
  let known: { folder: string; partitions: Partitions | undefined } | undefined;
  for (let at = from; at < files.length; at++) {
    const { path, partitions: outer } = files[at];
    if (!path.includes("=", top.length)) continue;
    const folder = path.slice(top.length, Math.max(path.lastIndexOf("/"), path.lastIndexOf(sep)) + 1);
    if (known?.folder !== folder) {
      const pairs = pairsIn(folder);
      known = {
        folder,
        partitions: pairs.length > 0 ? { ...outer, ...Object.fromEntries(pairs) } : undefined,
      };
    }
    if (known.partitions) files[at] = { ...files[at], partitions: known.partitions };
  }
}

/** The name of a partition's folder, which `partitionsOf` undoes. */
export function partitionFolder(name: string, value: string | null): string {
  if (value === null) return `${escaped(name)}=${NULL_PARTITION}`;
  // Hive's own name for null, and DuckDB's, stay text if their first letter is escaped.
  const text =
    value === NULL_PARTITION || /^null$/i.test(value) ? hex(value) + value.slice(1) : escaped(value);
  return `${escaped(name)}=${text}`;
}

function escaped(text: string): string {
  return text.replace(HIVE_ESCAPES, hex);
}

function hex(text: string): string {
  return `%${text.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
}

function pairsIn(path: string): [string, string | null][] {
  return path
    .replaceAll(sep, "/")
    .split("/")
    .slice(0, -1)
    .flatMap((folder): [string, string | null][] => {
      const [, name, value] = /^([^=]+)=(.*)$/s.exec(folder) ?? [];
      return name ? [[percentDecoded(name), value === NULL_PARTITION ? null : percentDecoded(value)]] : [];
    });
}
