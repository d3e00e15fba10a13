/** What holds for a whole workbook: its sheets, its shared strings, and which styles are of dates. */
import { posix } from "node:path";
import { InputError } from "@inputformat/core";
import { damagedWorkbook } from "./options.ts";
import { allElementsIn, childrenNamed, elementsIn, isNamed, type Package, textOf } from "./parts.ts";
import { type Look, lookOf } from "./styles.ts";

export interface Sheet {
  name: string;
  part: string;
  isVisible: boolean;
}

export interface Book {
  sheets: Sheet[];
  strings: string[];
  /** For each style, how it shows a number. */
  looks: Look[];
  /** Whether days are counted from 1904, as old Macs did. */
  is1904: boolean;
  /** If it is set, it collects the Dates of cells that are days without a time. */
  days?: WeakSet<Date>;
}

interface Relation {
  id: string;
  type: string;
  part: string;
}

export async function readBook(parts: Package): Promise<Book> {
  const main = (await relationsOf(parts, "")).find(({ type }) => type === "officeDocument")?.part;
  if (main?.endsWith(".bin"))
    throw new InputError("UNSUPPORTED", "This file is an xlsb workbook. Save it as .xlsx.");
  if (main === undefined) throw damagedWorkbook("it names no main part");
  const top = await allElementsIn(parts, main);
  const relations = await relationsOf(parts, main);
  const partOf = (wanted: string): string | undefined => relations.find(({ type }) => type === wanted)?.part;
  const sheets = childrenNamed(
    top.find((element) => isNamed(element, "sheets")),
    "sheet",
  ).flatMap(({ attributes }) => {
    const [, id] = Object.entries(attributes).find(([name]) => name.endsWith(":id")) ?? [];
    const relation = relations.find((other) => other.id === id && other.type === "worksheet");
    return relation
      ? {
          name: attributes.name ?? "",
          part: relation.part,
          isVisible: !/hidden/i.test(attributes.state ?? ""),
        }
      : [];
  });
  if (sheets.length === 0) throw damagedWorkbook("it has no sheet");
  const { date1904 = "" } = top.find((element) => isNamed(element, "workbookPr"))?.attributes ?? {};
  return {
    sheets,
    strings: await stringsIn(parts, partOf("sharedStrings")),
    looks: await looksIn(parts, partOf("styles")),
    is1904: /^(1|true)$/.test(date1904),
  };
}

/** The parts that a part refers to, or with "" those of the package. */
async function relationsOf(parts: Package, part: string): Promise<Relation[]> {
  const folder = posix.dirname(`/${part}`);
  const list = posix.join(folder, "_rels", `${posix.basename(part)}.rels`).slice(1);
  return (await allElementsIn(parts, list)).map(
    ({ attributes: { Id: id, Type: type = "", Target: target = "" } }) => ({
      id,
      type: posix.basename(type),
      part: posix.resolve(folder, target).slice(1),
    }),
  );
}

async function stringsIn(parts: Package, part: string | undefined): Promise<string[]> {
  const strings: string[] = [];
  const { length = 0 } = (part !== undefined && (await parts.fs.stat(part))) || {};
  if (length > parts.limit) {
    const reason = `The shared strings of this workbook take ${length} bytes, and the limit is ${parts.limit}. If there is memory for them, raise \`maxRecordBytes\`.`;
    throw new InputError("RECORD_TOO_LARGE", reason);
  }
  if (length > 0)
    for await (const items of elementsIn(parts, part as string, "si"))
      for (const item of items) strings.push(textOf(item));
  return strings;
}

async function looksIn(parts: Package, part: string | undefined): Promise<Look[]> {
  const top = part !== undefined && (await parts.fs.stat(part)) ? await allElementsIn(parts, part) : [];
  const itemsOf = (list: string, item: string): Record<string, string>[] =>
    childrenNamed(
      top.find((element) => isNamed(element, list)),
      item,
    ).map(({ attributes }) => attributes);
  const codes = new Map(
    itemsOf("numFmts", "numFmt").map(({ numFmtId, formatCode }) => [numFmtId, formatCode]),
  );
  return itemsOf("cellXfs", "xf").map(({ numFmtId }) => lookOf(Number(numFmtId), codes.get(numFmtId)));
}
