/** Builds the value of `fields` from a kernel's cells. */
import {
  convert,
  type Field,
  recordOf,
  type ScalarType,
  TEXT_READERS,
  takesNumbers,
  withLaterIssues,
} from "@inputformat/core";
import {
  cellSource,
  compileBuilder,
  objectSource,
  type Read,
  TEXT,
  WIDEST_LITERAL,
} from "../cells/builder.ts";
import type { Builder, CellStore } from "../cells/kernel.ts";
import { AS_BOOLEAN, AS_DATE, AS_NUMBER, AS_TEXT, MISSING, RAW, TREE } from "../cells/layout.ts";

const KINDS: Partial<Record<ScalarType, number>> = {
  number: AS_NUMBER,
  integer: AS_NUMBER,
  date: AS_DATE,
  boolean: AS_BOOLEAN,
};
/** The cells that are a field's value as they stand. */
const READS: Partial<Record<ScalarType, Read[]>> = {
  string: ["pooledString", "text"],
  number: ["number"],
  integer: ["integer"],
  boolean: ["boolean"],
  date: ["date"],
  any: ["pooled", "text", "number"],
};

/** What a kernel is to make of a field's text. */
export function kindOfText({ type, isList, parse, clock }: Field): number {
  // Kernels know no time zones, so they leave a date in one as text.
  return isList || parse || (type === "date" && clock.zone) ? AS_TEXT : (KINDS[type] ?? AS_TEXT);
}

/** The same for a format whose kernel knows only plain numbers. It gives `undefined` for a number in another notation. */
export function kindOfPlainText(field: Field): number | undefined {
  const kind = kindOfText(field);
  return kind === AS_NUMBER && field.notation.isGiven ? undefined : kind;
}

/** Finds the field of this index, given where the cells of its record start. */
type CellFinder = (index: number, words: Int32Array, at: number, store: CellStore) => unknown;

/** `cells` has the number of each field's cell, or `undefined` where only `find` can get at it. The builder may throw a `Misfit`. */
export function fieldsBuilder(fields: Field[], cells: (number | undefined)[], find: CellFinder): Builder {
  const slowly: CellFinder = (index, words, at, store) => {
    try {
      return convert(fields[index], find(index, words, at, store));
    } catch (thrown) {
      throw withLaterIssues(thrown, fields, index, (_, later) => find(later, words, at, store));
    }
  };
  const member = (field: Field, index: number): [string, string] => {
    const { name, type, isOptional, isList, parse, presence, mayLack, clock, nullTexts } = field;
    const cell = cells[index];
    const isPlain = !isList && !parse;
    // The plus tells V8 that the member is a number on every path, so that it needs no box.
    const sign = takesNumbers(field) && type !== "any" && isPlain && !isOptional && !mayLack ? "+" : "";
    let call = `${sign}slowly(${index}, words, at, store)`;
    if (cell === undefined) return [name, call];
    // The kernels leave amounts and dates with a `dateOrder` as text, and those are too common to go through `convert`.
    if (
      isPlain &&
      (type === "amount" || (type === "date" && clock.order)) &&
      !nullTexts?.some((text) => /\d/.test(text))
    )
      call = `${sign}((end >= 0 && end < ${RAW} ? readers.${type}(${TEXT}, fields[${index}]) : undefined) ?? ${call})`;
    const reads: Read[] = [
      ...((isPlain && READS[type]) || []),
      ...(isOptional && !isList && !mayLack ? ["nothing" as const] : []),
    ];
    const mark =
      presence && (isPlain || reads.length > 0)
        ? `${presenceSource(cell, `fields[${index}].presence`)}, `
        : "";
    return [name, `(${mark}${cellSource(cell, reads, call)})`];
  };
  const helpers = { slowly, fields, readers: TEXT_READERS };
  const keyCell = cells[fields.findIndex(({ type }) => type === "string")];
  const compiled =
    fields.length <= WIDEST_LITERAL
      ? compileBuilder(objectSource(fields.map(member)), helpers, keyCell)
      : undefined;
  return (
    compiled ?? { build: (words, at, store) => recordOf(fields, (_, index) => find(index, words, at, store)) }
  );
}

/** Marks a field as `convert` would. A cell that is kept whole may or may not hold it, and is left to `convert`. */
function presenceSource(cell: number, presence: string): string {
  const isWhole = `end >= ${RAW} || end === ${TREE}`;
  return `end = words[at + ${2 * cell + 1}], end === ${MISSING} ? ${presence}.isLacking = true : ${isWhole} || (${presence}.isFound = true)`;
}
