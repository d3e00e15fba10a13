/**
 * The signs by which the first rows of a table show that something other than a header stands on top.
 * They go by where numbers and dates stand, since words alone could be either names or data.
 */

/** Whether a cell has quotes, and whether a number with its text would need them. */
export type Quotes = "none" | "needed" | "needless";

/** A row of the sample, as text. */
export interface TextRow {
  cells: string[];
  quotesAt(column: number): Quotes;
  /** Its line in the file, from 0. */
  line: number;
  followsEmpty: boolean;
}

const NUMBER = /^[-+−(]?[$€£¥]? ?[-+]?(?:\d[\d,.' \u00a0]*|[.,]\d+)(?:e[-+]?\d+)? ?[%)$€£]?$/i;
const DATE =
  /^(?:\d{1,4}[-/.]\d{1,2}(?:[-/.]\d{1,4})?[T ]?)?(?:\d{1,2}:\d\d[\d:.]* ?(?:Z|UTC|[AP]M|[-+][\d:]+)?)?$/i;
const DAY = /^\d{1,4}(?:[-/]\d|\.\d\d?\.\d)/;
const FULL_DATE = /\d[-/.]\d\d?[-/.]\d/;
const YEAR = /^(?:1[5-9]|2[01])\d\d$/;
const NO_VALUE = /^(?:|#?n\/?a|nan|null|none|nil|\\N|-?inf(?:inity)?|[-.?]+)$/i;

export const isNumber = (cell: string): boolean =>
  cell !== "" && cell.length < 48 && (NUMBER.test(cell) || DATE.test(cell));
/** Whether a number is of a kind that often names a column. */
export const isLabel = (cell: string): boolean => YEAR.test(cell) || DAY.test(cell) || cell.endsWith("%");
const isWord = (cell: string): boolean => /\p{L}/u.test(cell) && !NO_VALUE.test(cell) && !isNumber(cell);

/** The rows that are as wide as `head`, apart from an empty cell after a trailing delimiter. */
export function under(head: TextRow, rows: TextRow[]): TextRow[] {
  const width = head.cells.length;
  return rows.filter(
    ({ cells }) => cells.length === width || (cells.length === width + 1 && cells[width] === ""),
  );
}

/** The columns in which the rows have numbers or dates, and nothing else. */
function numberColumns(width: number, rows: TextRow[]): number[] {
  const holdsNumbers = (column: number): boolean =>
    rows.every(({ cells }) => NO_VALUE.test(cells[column]) || isNumber(cells[column])) &&
    rows.some(({ cells }) => isNumber(cells[column]));
  return Array.from({ length: width }, (_, column) => column).filter(holdsNumbers);
}

function cellsAboveNumbers(row: TextRow, below: TextRow[]): string[] {
  return numberColumns(row.cells.length, under(row, below)).map((column) => row.cells[column]);
}

/** Whether a row has a word and no number above the columns of numbers. */
export function headsNumbers(row: TextRow, below: TextRow[]): boolean {
  const cells = cellsAboveNumbers(row, below);
  return cells.some(isWord) && !cells.some(isNumber);
}

export function hasNumberAboveNumbers(row: TextRow, below: TextRow[]): boolean {
  return cellsAboveNumbers(row, below).some(isNumber);
}

export function hasNumberColumn(row: TextRow, below: TextRow[]): boolean {
  return cellsAboveNumbers(row, below).length > 0;
}

export function isSameRow(a: TextRow, b: TextRow): boolean {
  return a.cells.length === b.cells.length && a.cells.every((cell, column) => cell === b.cells[column]);
}

/** A later row that heads the numbers of most rows below it, and is set apart from the top by an empty row or by its width. */
export function laterHeader(rows: TextRow[], comparesWidths: boolean): TextRow | undefined {
  const [first, ...rest] = rows;
  const isSpacedOut = rest.length > 1 && rest.every(({ followsEmpty }) => followsEmpty);
  return rest.find((row, index) => {
    const isAsWide = under(first, [row]).length > 0;
    if (!((row.followsEmpty && !isSpacedOut) || (comparesWidths && !isAsWide)) || isSameRow(row, first))
      return false;
    const above = rest.slice(0, index);
    const later = rest.slice(index + 1);
    const below = under(row, later);
    if (below.length * 2 <= later.length || !headsNumbers(row, below)) return false;
    const columns = numberColumns(row.cells.length, below);
    const fitting =
      isAsWide && under(row, above).length === above.length ? numberColumns(row.cells.length, above) : [];
    return !columns.every((column) => fitting.includes(column));
  });
}

/** Whether the first row looks like the data below it, or is a lone row of numbers. */
export function isData(first: TextRow, rest: TextRow[]): boolean {
  const below = under(first, rest);
  const columns =
    rest.length === 0 && first.cells.every(isNumber)
      ? [...first.cells.keys()]
      : numberColumns(first.cells.length, below);
  const numbered = columns.filter((column) => isNumber(first.cells[column]));
  if (numbered.length === 0 || columns.some((column) => isWord(first.cells[column]))) return false;

  const numbers = numbered.map((column) => Number(first.cells[column]));
  const numbersIn = (column: number): TextRow[] => below.filter(({ cells }) => isNumber(cells[column]));
  const differs = (row: TextRow, column: number): boolean =>
    !isLabel(row.cells[column]) || (row.quotesAt(column) === "needless" && first.quotesAt(column) === "none");
  const areLabels = numbered.every(
    (column) =>
      isLabel(first.cells[column]) &&
      (below.length === 0 || numbersIn(column).some((row) => differs(row, column))),
  );
  const isQuotedName = (column: number): boolean =>
    first.quotesAt(column) === "needless" &&
    numbersIn(column).some(({ quotesAt }) => quotesAt(column) === "none");
  // Our own output quotes every name that is a number, other than a label.
  const areQuoted =
    numbered.some(isQuotedName) &&
    numbered.every((column) => first.quotesAt(column) !== "none" || isLabel(first.cells[column]));
  const hasIndex = first.cells[0] === "" && below.every(({ cells }) => cells[0] !== "");
  // A data frame without names numbers its columns from 0.
  const arePositions = first.cells.length > 1 && first.cells.every((cell, column) => cell === String(column));
  const isSeries = isEvenlySpaced(numbers) && (numbers.length > 2 || String(numbers) === "0,1");
  return !(areLabels || areQuoted || hasIndex || arePositions || isSeries);
}

/** Whether a row has needless quotes around a number, and no number below it has them. */
export function quotesNumberAlone(row: TextRow, rest: TextRow[]): boolean {
  const isMarked = ({ cells, quotesAt }: TextRow, column: number): boolean =>
    isNumber(cells[column] ?? "") && quotesAt(column) === "needless";
  const hasBareCell = ({ cells, quotesAt }: TextRow): boolean =>
    cells.some((cell, column) => cell !== "" && quotesAt(column) === "none");
  // A row that quotes every cell, below one that does not, says nothing about its numbers.
  const others = hasBareCell(row) ? rest.filter(hasBareCell) : rest;
  return row.cells.some(
    (_, column) => isMarked(row, column) && !others.some((other) => isMarked(other, column)),
  );
}

export function isEvenlySpaced(numbers: number[]): boolean {
  const step = numbers[1] - numbers[0];
  return numbers.every(
    (number, index) => Math.abs(number - numbers[0] - index * step) < 1e-9 * Math.abs(step),
  );
}

/** Whether one of a row's values comes again in its column, which a name seldom does. */
export function recurs(row: TextRow, rest: TextRow[]): boolean {
  return under(row, rest).some(({ cells }) =>
    row.cells.some((cell, column) => cell && cell === cells[column]),
  );
}

/** If the upper row names groups of the lower one's columns, as merged cells do, the names that the two give together. */
export function joinedNames(upper: TextRow, lower: TextRow): string[] | undefined {
  const filled = [...upper.cells.keys()].filter((column) => upper.cells[column] !== "");
  const last = filled.at(-1) ?? 0;
  if (lower.followsEmpty || upper.cells.length > lower.cells.length || last === 0) return undefined;
  const names = lower.cells.filter(Boolean);
  const repeatsNames = new Set(names).size < names.length;
  const fillsGaps = filled.length > 1 && filled.some((column) => lower.cells[column] === "");
  // A title often has one date, whereas dates that name groups come several at a time.
  const isDated = upper.cells.filter((cell) => FULL_DATE.test(cell)).length === 1;
  const spansColumns =
    filled.length > 1 && last >= filled.length && last < lower.cells.length - 1 && !isDated;
  if (!(repeatsNames || fillsGaps || spansColumns)) return undefined;
  let group = "";
  return lower.cells.map((name, column) => {
    const above = upper.cells[column] || (name && group);
    group = name && above;
    return `${above} ${name}`.trim();
  });
}
