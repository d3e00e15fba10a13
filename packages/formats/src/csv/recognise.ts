/** Judges a sample: which delimiter fits, and whether a title stands above the header. */
import { InputError, quoted } from "@inputformat/core";
import type { Row } from "./framing.ts";
import type { Trial } from "./sample.ts";

/** The share of rows that must have one width to count as a table below a title. */
const TABLE_SHARE = 0.9;

/** The share of a trial's rows that are as wide as its first, or as `width` if that is known. */
function agreement({ rows, damage }: Trial, width = rows[0]?.cells.length ?? 0): number {
  if (width < 2) return 0;
  const agreeing = rows.filter((row) => row.cells.length === width).length;
  return agreeing / (rows.length + (damage ? 1 : 0)) || 0;
}

/** The trial whose delimiter gives the evenest rows. In a tie, only `preferred` can win. */
export function bestFit(
  trials: Trial[],
  width: number | undefined,
  preferred: string | undefined,
): Trial | undefined {
  const scores = trials.map((trial) => agreement(trial, width));
  const best = Math.max(...scores);
  if (best === 0) return width === undefined || width < 2 ? undefined : bestFit(trials, undefined, preferred);
  const winners = trials.filter((_, index) => scores[index] === best);
  const winner = winners.length === 1 ? winners[0] : winners.find(({ delimiter }) => delimiter === preferred);
  if (winner) return winner;
  const names = winners.map(({ delimiter = "" }) => quoted(delimiter)).join(" and ");
  const reason = `The delimiters ${names} fit this file equally well. Set \`delimiter\` to the right one.`;
  throw new InputError("AMBIGUOUS_DELIMITER", reason);
}

/** Even rows that start below other rows. */
export interface Table {
  trial: Trial;
  top: Row;
}

/** Finds the widest table that starts below the first row, unless `fit` reads the file well. */
export function tableBelow(trials: Trial[], fit: Trial | undefined): Table | undefined {
  if (fit && agreement(fit) > 0.5) return undefined;
  return trials
    .flatMap((trial) => {
      const widths = trial.rows.map((row) => row.cells.length);
      const index = widths.findIndex((width, at) => {
        const below = widths.slice(at);
        const agreeing = below.filter((other) => other === width).length;
        // One odd row is allowed for, since a total or a footnote often ends a table.
        const isEven =
          agreeing >= below.length * TABLE_SHARE || (agreeing > 2 && agreeing === below.length - 1);
        return width > widths[0] && agreeing > 1 && isEven;
      });
      return index > 0 ? [{ trial, top: trial.rows[index] }] : [];
    })
    .sort((a, b) => b.top.cells.length - a.top.cells.length)[0];
}

/** If the first row looks like a title that a spreadsheet padded, the header below it. */
export function headerBelowPaddedTitle({ rows }: Trial, bytes: Buffer): Row | undefined {
  const isFilled = ([start, end]: [number, number]): boolean =>
    bytes.toString("latin1", start, Math.min(end, start + 3)).replace(/^""$/, "") !== "";
  const filled = (row: Row): number => row.cells.filter(isFilled).length;
  const [first, ...rest] = rows;
  if (!first || filled(first) * 2 > first.cells.length) return undefined;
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
  return hasWord ? rest[index] : undefined;
}
