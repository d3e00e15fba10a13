/** Proposes the ranges of fixed-width text, where places that are blank in every line show them. */
import { distinctNames } from "../fields/outline.ts";
import type { Describer, FileSample, Inspection } from "../shared/describer.ts";

/** The characters of a line. */
type Line = string[];
type Span = [start: number, end: number];

const MAX_LINES = 2000;
const MAX_WIDTH = 2 ** 12;
const MAX_TITLE_LINES = 10;
const RULER = /^[\s+|]*[-=_]{2}[\s+|=_-]*$/;
const NUMBER = /^[+-]?[\d.,:/-]*\d%?$/;

interface Layout {
  skipRows: number;
  names: string[] | undefined;
  spans: Span[];
}

export const fixedWidthDescriber: Describer = {
  /** Logs line up too, but only a table pads its cells. */
  recognises(sample) {
    const lines = linesOf(sample).filter((line) => line.trim() !== "");
    const padded = lines.filter((line) => /\S {2,}\S/.test(line));
    if (lines.length < 3 || 2 * padded.length <= lines.length || lines.some((line) => line.includes("\t")))
      return false;
    return layoutOf(sample, undefined).spans.length > 1;
  },

  inspect(sample, options: { ranges?: object; skipRows?: number }): Inspection {
    if (options.ranges) return { options: {}, facts: {}, delimiter: "" };
    const { skipRows, names, spans } = layoutOf(sample, options.skipRows);
    const unique = distinctNames(spans.map((_, at) => names?.[at] || `column_${at + 1}`));
    const ranges = Object.fromEntries(
      unique.map((name, at) => [name, at < spans.length - 1 ? spans[at] : [spans[at][0]]]),
    );
    return {
      options: { ranges, ...(skipRows > 0 && { skipRows }) },
      facts: { layout: `${spans.length} columns, ${names ? "a header" : "no header"}` },
      assumed: [
        "A column ends where every line is blank. Columns that touch count as one, so check `ranges`.",
        ...(names || options.skipRows !== undefined
          ? []
          : [`Line ${skipRows + 1} is read as data. If it is a header, set \`skipRows: ${skipRows + 1}\`.`]),
      ],
      delimiter: "",
    };
  },

  leavesOf: (row: Record<string, string>) =>
    Object.entries(row).map(([from, cell]) => ({ from, values: [cell] })),
};

function linesOf({ text }: FileSample): string[] {
  return text.split(/\r\n?|\n/, MAX_LINES).map((line) => line.slice(0, MAX_WIDTH));
}

function layoutOf(sample: FileSample, given: number | undefined): Layout {
  const texts = linesOf(sample);
  const from = (top: number): Line[] =>
    texts
      .slice(top)
      .filter((text) => text.trim() !== "" && !RULER.test(text))
      .map((text) => [...text]);
  // A title runs across the columns, so the table starts where the most of them show.
  const counts = texts
    .slice(0, Math.max(Math.min(MAX_TITLE_LINES, from(0).length >> 1), 1))
    .map((_, top) => spansIn(from(top), false).length);
  const most = Math.max(...counts);
  const top =
    given ??
    counts.findIndex(
      (count, at) =>
        texts[at].trim() !== "" &&
        4 * count > 3 * most &&
        (at + 1 === counts.length || /\S {2,}\S/.test(texts[at]) || count >= most),
    );
  const start = Math.max(top, 0);
  const lines = from(start);
  const isRuled = RULER.test(texts[start + 1] ?? "");
  const hasHeader = given === undefined && (isRuled || isHeader(lines));
  const found = spansIn(lines, hasHeader);
  const spans = found.map(
    (_, at): Span => [
      at === 0 ? 0 : cutBefore(found, at, lines),
      at + 1 < found.length ? cutBefore(found, at + 1, lines) : MAX_WIDTH,
    ],
  );
  return {
    skipRows: start + Number(hasHeader) + Number(hasHeader && isRuled),
    names: hasHeader ? spans.map((span) => cellOf(lines[0], span)) : undefined,
    spans: spans.length > 0 ? spans : [[0, MAX_WIDTH]],
  };
}

function cellOf(line: Line, [start, end]: Span): string {
  return line.slice(start, end).join("").trim();
}

function isNumeric(lines: Line[], span: Span): boolean {
  const cells = lines.map((line) => cellOf(line, span)).filter(Boolean);
  return cells.length > 0 && cells.every((cell) => NUMBER.test(cell));
}

/** Whether the first line has a word above a column of numbers. */
function isHeader([first, ...rest]: Line[]): boolean {
  return (
    first !== undefined &&
    spansIn([first, ...rest], false).some(
      (span) => /\p{L}/u.test(cellOf(first, span)) && isNumeric(rest, span),
    )
  );
}

/** The stretches in which some line has text. One space may lie inside a cell, so by itself it parts only numbers, or words that each have a name. */
function spansIn(lines: Line[], hasHeader: boolean): Span[] {
  const used: string[] = [];
  for (const line of lines)
    for (const [at, character] of line.entries())
      if (used[at] !== "x") used[at] = character.trim() ? "x" : " ";
  const body = lines.slice(Number(hasHeader));
  const spans: Span[] = [];
  let before: Span | undefined;
  for (const { 0: run, index } of used.join("").matchAll(/x+/g)) {
    const span: Span = [index, index + run.length];
    const last = spans.at(-1);
    const isApart = (near: Span): boolean =>
      hasHeader
        ? cellOf(lines[0], span) !== "" && body.some((line) => cellOf(line, span) !== "")
        : index - near[1] > 1 || isNumeric(body, span) || isNumeric(body, near);
    if (last && before && !isApart(before)) last[1] = span[1];
    else spans.push([...span]);
    before = span;
  }
  return spans;
}

/** The blanks before a column are its own if it is aligned to the right, since a longer value would fill them. */
function cutBefore(spans: Span[], at: number, lines: Line[]): number {
  const [start, end] = spans[at];
  const filled = lines.filter((line) => cellOf(line, spans[at]) !== "");
  const isRight =
    filled.every((line) => line[end - 1]?.trim()) && !filled.every((line) => line[start].trim());
  return isRight ? spans[at - 1][1] : start;
}
