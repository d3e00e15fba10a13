/** Judges the top of a table by a list of signs. Each either throws, gives a notice, or does not apply. */
import { countOf, InputError, type Notice, type NoticeCode, noticeOf } from "@inputformat/core";
import type { CsvOptions } from "../options.ts";
import {
  hasNumberAboveNumbers,
  hasNumberColumn,
  headsNumbers,
  isData,
  isEvenlySpaced,
  isSameRow,
  joinedNames,
  laterHeader,
  quotesNumberAlone,
  recurs,
  type TextRow,
  under,
} from "./signs.ts";

export interface Top {
  first: TextRow;
  /** The rows below it, without those that repeat it. */
  rest: TextRow[];
  options: CsvOptions;
  /** The row that the widths or the padding of the rows suggest as the header. */
  suggested: TextRow | undefined;
  /** Whether the delimiter splits the first row. */
  isSplit: boolean;
  /** Whether a blank row of the same width stands above it, which may be the real header. */
  followsBlank: boolean;
}

type Sign = (top: Top) => [code: NoticeCode, reason: string] | undefined;

/** The rows, if each is one cell wider than the header. Short lines at the end may be a footer. */
export function widerRows(width: number, rows: TextRow[]): TextRow[] | undefined {
  const table = rows.slice(0, rows.findLastIndex(({ cells }) => cells.length >= width) + 1);
  return table.length > 0 && table.every(({ cells }) => cells.length === width + 1) ? table : undefined;
}

export function endInDelimiter(rows: TextRow[] | undefined): boolean {
  return rows?.every(({ cells }) => cells.at(-1) === "") ?? false;
}

const shortHeader: Sign = ({ first, rest, options: { ragged, skipRows } }) => {
  const wider = ragged || skipRows === 0 ? undefined : widerRows(first.cells.length, rest);
  if (!wider || wider.length < 2 || endInDelimiter(wider)) return;
  const [second, ...below] = wider;
  const isAlone = first.cells.length === 1 && !hasNumberAboveNumbers(second, below);
  if (headsNumbers(second, below) || isAlone || (second.followsEmpty && !isData(second, below)))
    throw notOneHeader(first, rest, second);
  const skip = `\`skipRows: ${second.line}\``;
  const reason = `Every row has ${second.cells.length} cells, and the header has ${countOf(first.cells.length, "name")}, so a column lacks one. That is often the first, but check the names against the cells.`;
  const remedy = `If it is the first, set ${headerOption(["row", ...first.cells])} and ${skip}, and otherwise put the new name in its place. If the first row is a title, set only ${skip}.`;
  throw new InputError("SHORT_HEADER", `${reason} ${remedy}`);
};

const title: Sign = (top) => {
  const header = top.options.skipRows === undefined ? headerBelowTitle(top) : undefined;
  if (header) throw notOneHeader(top.first, top.rest, header);
  return undefined;
};

const noHeader: Sign = ({ first, rest, options }) => {
  if (options.header !== undefined || !isData(first, rest)) return;
  if (first.cells.join() === "0" && rest.length > 0) {
    // A data frame names its only column 0. That is no value among dates, and is likely one only where the rows count on from it in the same notation.
    const values = rest.map(({ cells }) => cells[0]);
    if (values.some((value) => /\d[-/:]\d/.test(value))) return;
    const counts = (values[0] === "1" || values.length > 1) && !values.some((value) => value.endsWith(".0"));
    if (!(counts && isEvenlySpaced([0, ...values.map(Number)]))) return unsureHeader("is a number");
  }
  if (quotesNumberAlone(first, rest)) return unsureHeader("has a number in quotes");
  const remedy =
    "If the file has no header, set `header: false`, or give `header` the names. If this is its header, set `header: true`.";
  throw new InputError(
    "NO_HEADER",
    `The first row looks like the data below it, and would be lost as a header. ${remedy}`,
  );
};

function unsureHeader(doubt: string): ReturnType<Sign> {
  const remedy = "If it is data, set `header: false`. If it is the header, set `header: true`.";
  return ["UNSURE_HEADER", `The first row ${doubt}, and was read as the header. ${remedy}`];
}

const blankAbove: Sign = ({ first, rest, followsBlank }) => {
  if (!followsBlank || (hasNumberColumn(first, rest) && !hasNumberAboveNumbers(first, rest))) return;
  const skip = `\`skipRows: ${first.line}\``;
  const remedy = `If it is, set ${skip}. If the header is blank and this line is data, set \`header: false\` and ${skip}.`;
  return [
    "UNSURE_HEADER",
    `The first row is blank, so line ${first.line + 1} was taken to be the header. ${remedy}`,
  ];
};

/** Whether the blank row above the first is the header, since the first is plainly data. */
export function hasBlankHeader(top: Top): boolean {
  const { first, rest, followsBlank } = top;
  if (!followsBlank || headerBelowTitle(top)) return false;
  return isData(first, rest) || (!hasNumberColumn(first, rest) && recurs(first, rest));
}

/** A header can look like data too, so it is not made a record in silence. */
export function noticeOnBlankHeader({ first: { line } }: Top, path: string): Notice {
  const skip = `\`skipRows: ${line}\``;
  const remedy = `If that line is the header, set \`header: true\` and ${skip}. If it is data, set ${skip}, and give \`header\` the names.`;
  const reason = `The first row is blank and line ${line + 1} looks like data, so the columns are numbered.`;
  return noticeOf("UNSURE_HEADER", `${reason} ${remedy}`, path);
}

/** Whether a row without digits has a unit that is no word, such as `$` or `%`, above numbers. */
function hasSignAboveNumbers({ cells }: TextRow, below: TextRow[]): boolean {
  const isUnit = (cell: string, column: number): boolean =>
    /^[([]?[\p{Sc}%][)\]]?$/u.test(cell) && below.every((row) => /\d/.test(row.cells[column] ?? ""));
  return !/\d/.test(cells.join()) && cells.some(isUnit);
}

const units: Sign = ({ rest: [second, ...below], first, options }) => {
  if (
    options.skipAfterHeader !== undefined ||
    below.length < 2 ||
    under(first, [second]).length === 0 ||
    !(headsNumbers(second, below) || hasSignAboveNumbers(second, below))
  )
    return;
  const lines = second.line - first.line;
  const remedy = `If it holds units, set \`skipAfterHeader: ${lines}\`. If it is the header, set \`skipRows: ${second.line}\`. If it is data, set \`skipAfterHeader: 0\`.`;
  return ["UNITS_ROW", `The second row has words above numbers, and was read as a record. ${remedy}`];
};

/** Tries the signs in order, on a file whose first row is to be its header. */
export function noticesOnTop(top: Top, path: string): Notice[] {
  return [shortHeader, title, noHeader, blankAbove, units].flatMap((sign) => {
    const found = sign(top);
    return found ? noticeOf(...found, path) : [];
  });
}

/** If the first row looks like a title, the row that is likely to be the header. */
export function headerBelowTitle({
  first,
  rest,
  options: { ragged, emptyRows, nullValue },
  suggested,
  isSplit,
}: Top): TextRow | undefined {
  if (endInDelimiter(widerRows(first.cells.length, rest))) {
    const isLoneCell = first.cells[0] !== "" && first.cells.slice(1).every((cell) => cell === "");
    return isLoneCell && !isData(rest[0], rest.slice(1)) ? rest[0] : undefined;
  }
  const areNulls =
    first.cells.length === 1 && (emptyRows ? emptyRows === "keep" : [nullValue].flat().includes(""));
  const byNumbers = laterHeader(
    [first, ...rest].map((row) => ({ ...row, followsEmpty: row.followsEmpty && !areNulls })),
    !ragged,
  );
  const index = rest.findIndex((row) => row.line === (byNumbers ?? suggested)?.line);
  if (index < 0) return undefined;
  if (byNumbers) return mayBeUnits(byNumbers, [first, ...rest.slice(0, index)]) ? rest[index - 1] : byNumbers;
  const isWider = rest[index].cells.length > first.cells.length;
  if (ragged && isSplit && isWider) return undefined;
  // Where the rows end in a delimiter, the header is the narrower row above them.
  const narrower = index > 0 ? widerRows(rest[index - 1].cells.length, rest.slice(index)) : undefined;
  const isDataRow =
    hasNumberAboveNumbers(rest[index], rest.slice(index + 1)) && isData(rest[index], rest.slice(index + 1));
  if (
    narrower &&
    narrower[0].cells.length > 2 &&
    (endInDelimiter(narrower) || isDataRow) &&
    !isSameRow(rest[index - 1], first)
  )
    return rest[index - 1];
  return isSplit && isWider && isDataRow ? undefined : rest[index];
}

/** Whether a row stands right below the full row that starts its table. The full row is then taken for the header. */
function mayBeUnits(row: TextRow, above: TextRow[]): boolean {
  const [before, previous] = above.slice(-2);
  const isFull =
    previous?.cells.length === row.cells.length &&
    !previous.cells.slice(1, -1).includes("") &&
    previous.cells[1] !== "";
  return isFull && !row.followsEmpty && (previous.followsEmpty || before.cells.length !== row.cells.length);
}

/** The option that gives these names. It leaves them out if they would spoil a message. */
function headerOption(names: string[]): string {
  return names.length <= 30 && !names.join().includes("`")
    ? `\`header: ${JSON.stringify(names)}\``
    : "`header`";
}

/** The error for a first row above a later `header`. It is a title, or the upper half of that header. */
function notOneHeader(first: TextRow, rest: TextRow[], header: TextRow): InputError {
  const { line } = header;
  const names = header === rest[0] ? joinedNames(first, header) : undefined;
  const otherwise = "If the first row is the header, set `skipRows: 0`.";
  if (!names) {
    const reason = `The first row looks like a title, with the header on line ${line + 1}. If so, set \`skipRows: ${line}\`.`;
    return new InputError("TITLE_ROW", `${reason} ${otherwise}`);
  }
  const both = `To name the columns by both, set ${headerOption(names)} and \`skipRows: ${rest[1]?.line ?? line + 1}\`.`;
  const lower = `To name them by the second, set \`skipRows: ${line}\`.`;
  return new InputError("TWO_ROW_HEADER", `The header seems to have two rows. ${both} ${lower} ${otherwise}`);
}
