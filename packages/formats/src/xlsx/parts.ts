/** Reads the XML parts of a workbook. */
import { type FileSystem, InputError, readRecords } from "@inputformat/core";
import type { XmlElement } from "../xml/element.ts";
import { XmlInputFormat } from "../xml/index.ts";
import { damagedWorkbook } from "./options.ts";

export interface Package {
  fs: FileSystem;
  signal: AbortSignal | undefined;
  limit: number;
}

/** A sheet is nearly all tags. The trees of a larger chunk would outlive V8's young generation. */
const CHUNK_SIZE = 2 ** 15;

/** Formats are reused, since each holds a kernel, which takes long to make. */
const formats = new Map<string, XmlInputFormat>();

/** The elements with this name, or else the children of the root. */
export async function* elementsIn(
  { fs, signal, limit }: Package,
  part: string,
  tag?: string,
): AsyncGenerator<XmlElement[]> {
  const status = await fs.stat(part);
  if (!status) throw damagedWorkbook(`it has no ${part}`);
  const format = formats.get(`${tag} ${limit}`) ?? new XmlInputFormat({ tag, maxRecordBytes: limit });
  formats.set(`${tag} ${limit}`, format);
  const split = { path: part, start: 0, length: status.length, hosts: [], version: status.version };
  try {
    for await (const batch of readRecords(format, [split], { fs, signal, chunkSize: CHUNK_SIZE }).batches())
      yield batch.map(({ value }) => value);
  } catch (error) {
    if (!(error instanceof InputError) || /FILE_CHANGED|UNREADABLE|HTTP/.test(error.code)) throw error;
    if (/COMPRESSION|UNSUPPORTED|TOO_LARGE/.test(error.code))
      throw new InputError(error.code, error.reason, { cause: error.cause });
    throw damagedWorkbook(`${part} is not sound XML`);
  }
}

export async function allElementsIn(parts: Package, part: string): Promise<XmlElement[]> {
  const all: XmlElement[] = [];
  for await (const elements of elementsIn(parts, part)) for (const element of elements) all.push(element);
  return all;
}

/** Some writers put a prefix on every name. */
export function isNamed(node: XmlElement | string, name: string): node is XmlElement {
  if (typeof node === "string") return false;
  return node.name === name || (node.name.endsWith(name) && node.name.at(-name.length - 1) === ":");
}

export function childrenNamed(element: XmlElement | undefined, name: string): XmlElement[] {
  return element?.children.filter((child) => isNamed(child, name)) ?? [];
}

/** The text of a shared or an inline string, which may be in runs. Phonetic runs are no part of it. */
export function textOf(element: XmlElement): string {
  let text = "";
  for (const child of element.children) {
    if (isNamed(child, "t")) text += unescaped(child.children.join(""));
    else if (isNamed(child, "r")) text += textOf(child);
  }
  return text;
}

/** A character that XML cannot hold is written as in `_x000D_`. */
export function unescaped(text: string): string {
  return text.includes("_x")
    ? text.replace(/_x([\dA-Fa-f]{4})_/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))
    : text;
}
