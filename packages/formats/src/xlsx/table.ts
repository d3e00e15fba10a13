/** Makes records of the rows of one sheet. */
import {
  bindColumns,
  type FileSplit,
  InputError,
  type InputRecord,
  type NoticeCode,
  openArchive,
  type ReadOptions,
} from "@inputformat/core";
import { type Book, readBook, type Sheet } from "./book.ts";
import { cellCleaner } from "./cleaning.ts";
import { freeName, hasUnitsRow, namesOf } from "./header.ts";
import type { Cell, Row, XlsxOptions } from "./options.ts";
import type { Package } from "./parts.ts";
import { rowsIn } from "./sheet.ts";

/** The header is settled from this many rows. */
const SAMPLE_ROWS = 50;
const TOTAL = /^\s*(grand |sub)?(totals?|sum)\b/i;

type Batch = InputRecord<number, unknown>[];
type Notify = (code: NoticeCode, reason: string, row?: number, fields?: string[]) => Promise<unknown>;

export async function* readTable(
  split: FileSplit,
  own: XlsxOptions,
  options: ReadOptions,
): AsyncGenerator<Batch> {
  // An error strips the secrets from a URL, and no other public name does.
  const path = new InputError("NOT_FOUND", "", { path: split.path }).path as string;
  const notify: Notify = async (code, reason, row, fields) => {
    const message = `${path}${row ? `, line ${row}` : ""}: ${reason}`;
    if (options.onNotice)
      return options.onNotice({ code, message, path, offset: 0, count: 1, ...(fields && { fields }) });
    return process.emitWarning(message, { type: "InputFormatWarning", code });
  };
  try {
    const parts = {
      fs: await openArchive(split, options),
      signal: options.signal,
      limit: own.maxRecordBytes ?? 2 ** 28,
    };
    const book = await readBook(parts);
    let uncalculated: number | undefined;
    const rows = rowsIn(parts, (await chooseSheet(parts, book, own.sheet, notify)).part, book, (row) => {
      uncalculated ??= row;
    });
    yield* recordsOf(bodyOf(rows, own, cellCleaner(own, book)), { ...split, path }, own, options, notify);
    const reason =
      "A formula here has no saved result, and so is null. Open the workbook in a spreadsheet, and save it.";
    if (uncalculated) await notify("NO_RESULT", reason, uncalculated);
  } catch (error) {
    throw error instanceof InputError && error.path !== path ? error.at({ path }) : error;
  }
}

async function chooseSheet(
  parts: Package,
  book: Book,
  given: XlsxOptions["sheet"],
  notify: Notify,
): Promise<Sheet> {
  const { sheets } = book;
  const listed = (some: Sheet[]): string => some.map(({ name }) => JSON.stringify(name)).join(", ");
  if (given !== undefined) {
    const sheet =
      typeof given === "number"
        ? sheets[given]
        : sheets.find(({ name }) => name.toLowerCase() === given.toLowerCase());
    if (sheet) return sheet;
    throw new InputError(
      "UNKNOWN_SHEET",
      `There is no sheet ${JSON.stringify(given)}. Give \`sheet\` one of these: ${listed(sheets)}.`,
    );
  }
  const first = sheets.find(({ isVisible }) => isVisible) ?? sheets[0];
  const others: Sheet[] = [];
  for (const sheet of sheets.filter((other) => other !== first)) {
    const rows = rowsIn(parts, sheet.part, book);
    if (!(await rows.next()).done) others.push(sheet);
    await rows.return(undefined);
  }
  const reason = `Only the sheet ${listed([first])} was read, and there is data in ${listed(others)} too. To say which is meant, give \`sheet\` its name.`;
  if (others.length > 0) await notify("OTHER_SHEETS", reason);
  return first;
}

/** The rows between those to skip. The first batch has enough to settle the header, and there always is one. */
async function* bodyOf(
  all: AsyncIterable<Row[]>,
  { skipRows = 0, skipAfterHeader = 0, skipFooter = 0, header = true }: XlsxOptions,
  clean: ((cell: Cell) => Cell) | undefined,
): AsyncGenerator<Row[]> {
  let top = header === true ? undefined : skipRows;
  const held: Row[] = [];
  let least = SAMPLE_ROWS;
  for await (const rows of all) {
    for (const row of rows) {
      if (row.number <= skipRows) continue;
      top ??= row.number;
      if (row.number === top) held.push(row);
      else if (row.number > top + skipAfterHeader)
        held.push(clean ? { ...row, cells: row.cells.map(clean) } : row);
    }
    if (held.length < least + skipFooter) continue;
    yield held.splice(0, held.length - skipFooter);
    least = 1;
  }
  yield held.slice(0, Math.max(held.length - skipFooter, 0));
}

async function* recordsOf(
  body: AsyncIterable<Row[]>,
  split: FileSplit,
  own: XlsxOptions,
  { onBadRecord, onColumns }: ReadOptions,
  notify: Notify,
): AsyncGenerator<Batch> {
  const { path } = split;
  let table: Table | undefined;
  let last: Row | undefined;
  let repeatedAt: number | undefined;
  for await (const rows of body) {
    if (!table) {
      if (rows.length === 0 && !Array.isArray(own.header)) return;
      table = tableOf(rows.slice(0, SAMPLE_ROWS), own, split.partitions ?? {});
      if (table.header && own.skipAfterHeader === undefined && hasUnitsRow(rows.slice(0, SAMPLE_ROWS))) {
        const remedy = `If it holds units, set \`skipAfterHeader: ${rows[1].number - rows[0].number}\`. If it is data, set \`skipAfterHeader: 0\`.`;
        await notify(
          "UNITS_ROW",
          `The second row has words above numbers, and was read as a record. ${remedy}`,
        );
      }
      if (table.columns) onColumns?.(table.columns, path);
      for (const { code, reason, fields } of table.notices) await notify(code, reason, undefined, fields);
    }
    let batch: Batch = [];
    for (const row of rows) {
      if (row === table.header) continue;
      if (table.header && repeats(row, table.header)) {
        repeatedAt ??= row.number;
        continue;
      }
      const value = table.valueFor(row.cells);
      last = row;
      if (!(value instanceof InputError)) {
        batch.push({ key: row.number, value, path });
        continue;
      }
      yield batch;
      batch = [];
      const error = value.at({ path, line: row.number, canBeSkipped: !onBadRecord });
      if (!onBadRecord) throw error;
      await onBadRecord(error);
    }
    yield batch;
  }
  if (repeatedAt)
    await notify("REPEATED_HEADER", "This row repeats the header, and was skipped.", repeatedAt);
  if (own.skipFooter === undefined && TOTAL.test(String(last?.cells.find((cell) => cell !== null))))
    await notify(
      "TOTAL_ROW",
      "The last row looks like totals, and was read as a record. To skip it, set `skipFooter: 1`.",
      last?.number,
    );
}

/** In a single column, a value may well equal the name. */
function repeats({ cells }: Row, header: Row): boolean {
  return (
    cells.length === header.cells.length &&
    cells.every((cell, column) => cell === header.cells[column]) &&
    cells.filter((cell) => cell !== null).length > 1
  );
}

interface Table {
  header: Row | undefined;
  columns: string[] | undefined;
  notices: ReturnType<typeof bindColumns>["notices"];
  valueFor(cells: Cell[]): unknown;
}

function tableOf(sample: Row[], own: XlsxOptions, partitions: Record<string, string | null>): Table {
  const { header = true, fields } = own;
  const width = sample.reduce((most, { cells }) => Math.max(most, cells.length), 0);
  const names = header === false ? undefined : namesOf(sample, own);
  const outer = Object.entries(partitions).filter(([name]) => !names?.includes(name));
  const added = own.partitions ? outer : [];
  const columns = names && [...names.filter((name) => name !== undefined), ...added.map(([name]) => name)];
  const table = { header: header === true ? sample[0] : undefined, columns, notices: [] };
  const padded = (cells: Cell[], length: number): Cell[] =>
    Array.from({ length }, (_, column) => cells[column] ?? null);
  if (fields) {
    const all = names && [
      ...names.map((name, column) => name ?? `column_${column + 1}`),
      ...outer.map(([name]) => name),
    ];
    const { pick, notices } = bindColumns(fields, all ?? Infinity, {
      ...own,
      nullValue: own.nullValue ?? [],
    });
    const rest = Object.fromEntries(added.filter(([name]) => !Object.hasOwn(fields, name)));
    const valueFor = (cells: Cell[]): unknown => {
      const record = pick([
        ...padded(cells, names?.length ?? cells.length),
        ...(names ? outer.map(([, text]) => text) : []),
      ]);
      return record instanceof InputError || added.length === 0 ? record : { ...record, ...rest };
    };
    return { ...table, columns: undefined, notices, valueFor };
  }
  if (!names) return { ...table, valueFor: (cells) => padded(cells, Math.max(width, cells.length)) };
  // Each row is a copy of this, which gives them one shape, and makes even `__proto__` an own property.
  const blank: Record<string, Cell> = Object.fromEntries([
    ...(columns ?? []).map((name) => [name, null]),
    ...added,
  ]);
  const taken = new Set(columns);
  const valueFor = (cells: Cell[]): unknown => {
    const record = { ...blank };
    for (let column = 0; column < cells.length; column++)
      if (cells[column] !== null)
        record[names[column] ?? freeName(`column_${column + 1}`, taken)] = cells[column];
    return record;
  };
  return { ...table, valueFor };
}
