/** Judges a sample: which delimiter fits, and whether a title stands above the header. */
import { InputError, quoted } from "@inputformat/core";
import { isQuoted } from "../cell-text.ts";
import type { Row } from "../framing.ts";
import type { Sample, Trial } from "./sample.ts";

/** A delimiter that gives wider rows than the winner is a rival while this share of them agree. */
const RIVAL_SHARE = 0.6;

const widthsOf = ({ rows }: Trial): number[] => rows.map((row) => row.cells.length);
const firstWidth = ({ rows }: Trial): number => rows[0]?.cells.length ?? 0;

/** The share of a trial's rows that are as wide as its first, or as `width` if that is known. */
function agreement(trial: Trial, width = firstWidth(trial)): number {
  if (width < 2) return 0;
  const agreeing = widthsOf(trial).filter((other) => other === width).length;
  return agreeing / (trial.rows.length + (trial.damage ? 1 : 0)) || 0;
}

/** The trial whose rows agree best in width, or the `preferred` one if it splits the first. */
export function bestFit(
  sample: Sample,
  width: number | undefined,
  preferred: string | undefined,
): Trial | undefined {
  const { bytes, trials } = sample;
  const named = trials.find((trial) => trial.delimiter === preferred && firstWidth(trial) > 1);
  if (named) return named;
  const [best, ...others] = trials.toSorted((a, b) => agreement(b, width) - agreement(a, width));
  const score = agreement(best, width);
  if (score === 0)
    return width === undefined || width < 2 ? undefined : bestFit(sample, undefined, preferred);
  // Another delimiter must not win merely because one row is short under the right one.
  const rivals = others.filter(
    (trial) =>
      agreement(trial, width) === score ||
      (agreement(trial, width) >= RIVAL_SHARE && firstWidth(trial) > firstWidth(best)),
  );
  if (rivals.length === 0) return best;
  // A delimiter that stands inside a quoted name would leave that name's quotes as text.
  const tidy = [best, ...rivals].filter((trial) => !hasStrayQuote(trial, bytes));
  if (tidy.length === 1 && agreement(tidy[0], width) === score) return tidy[0];
  const names = [best, ...rivals].map(({ delimiter = "" }) => quoted(delimiter)).join(" and ");
  throw new InputError(
    "AMBIGUOUS_DELIMITER",
    `The delimiters ${names} all fit this file. Set \`delimiter\` to the right one.`,
  );
}

/** Whether an unquoted cell of the first row holds a quote. */
function hasStrayQuote({ rows: [first], dialect }: Trial, bytes: Buffer): boolean {
  return first.cells.some(
    (cell) =>
      !isQuoted(bytes, cell, dialect) && bytes.subarray(...cell).some((byte) => byte === dialect.quote),
  );
}

/** Rows that are wider than the first, and make up the body of the sample. */
interface Table {
  trial: Trial;
  top: Row;
}

/** The widest table below the first row, or the first of those. If most rows agree under `fit`, the table must start on the second row, and that row must be one that does not. */
export function tableBelow(trials: Trial[], fit: Trial | undefined): Table | undefined {
  const tables = trials
    .flatMap(tableOf)
    .sort((a, b) => b.top.cells.length - a.top.cells.length || a.top.start - b.top.start);
  if (!fit || agreement(fit) <= 0.5) return tables[0];
  const odd = fit.rows.find((row) => row.cells.length !== firstWidth(fit));
  return tables.find(({ trial, top }) => trial !== fit && top.start === odd?.start && odd === fit.rows[1]);
}

function tableOf(trial: Trial): Table[] {
  const widths = widthsOf(trial);
  const wide = widths.filter((width) => width > widths[0]);
  const countOf = (width: number): number => wide.filter((other) => other === width).length;
  const [commonest] = wide.toSorted((a, b) => countOf(b) - countOf(a) || b - a);
  if (wide.length < 2 || countOf(commonest) * 2 < wide.length) return [];
  const index = widths.findIndex((width) => width >= commonest);
  // A short table may have more title lines than rows, and then it must run to the end.
  const runsToEnd = widths.slice(index).every((width) => width === commonest);
  return wide.length * (runsToEnd ? 3 : 2) > widths.length ? [{ trial, top: trial.rows[index] }] : [];
}

/** If the first row looks like a title that a spreadsheet padded, the header below it. */
export function headerBelowPaddedTitle({ rows, dialect }: Trial, bytes: Buffer): Row | undefined {
  const isFilled = ([start, end]: [number, number]): boolean =>
    bytes.toString("latin1", start, Math.min(end, start + 3)).replace(/^""$/, "") !== "";
  const filled = (row: Row): number => row.cells.filter(isFilled).length;
  const [first, ...rest] = rows;
  if (!first || filled(first) * 2 > first.cells.length) return undefined;
  // A program that quotes the padding quotes the title too.
  const isEmptyText = (cell: [number, number]): boolean => cell[0] < cell[1] && !isFilled(cell);
  if (first.cells.some(isEmptyText) && bytes[first.start] !== dialect.quote) return undefined;
  // A blank first name above two columns is how data frames write their index.
  if (first.cells.length === 2 && !isFilled(first.cells[0])) return undefined;
  const counts = rest.map(filled);
  const most = Math.max(2, ...counts);
  if (filled(first) * 2 > most) return undefined;
  const index = rest.findIndex((row, at) => counts[at] + (isFilled(row.cells[0]) ? 0 : 1) >= most);
  if (index < 0 || index === rest.length - 1) return undefined;
  const hasWord = rest[index].cells.some(([start, end]) =>
    /[^\d\s"'.,:+-]/.test(bytes.toString("latin1", start, end)),
  );
  return hasWord || !isFilled(rest[index].cells[0]) ? rest[index] : undefined;
}
