/** Draws conclusions from the evidence of columns. A type never changes what a value means, so in doubt it is `string`. */

import type { ScalarType } from "@inputformat/core";
import { type Evidence, KIND } from "./evidence.ts";
import type { MarkStyle } from "./spellings.ts";

export interface Verdict {
  type: ScalarType;
  /** Why a column that looks typed is a string: the kinds of value that raise the doubt, and the rest of a sentence about one. */
  doubt?: { kinds: number; reason: string };
}

/** How the numbers of an input are written. */
interface Marks {
  decimal: "." | ",";
  /** Whether the user said so, in which case the evidence has only decimal points. */
  isGiven: boolean;
  /** Whether some column shows this decimal mark, and none the other. */
  isShown: boolean;
  /** Whether the format has the options `decimal` and `thousands`. */
  canBeSet: boolean;
}

const NOTHING = KIND.null | KIND.blank;
const TYPED = KIND.typedInteger | KIND.typedFloat | KIND.typedBigInt | KIND.typedBoolean | KIND.object;
const DATES = KIND.day | KIND.localTime | KIND.zonedTime;
const INTEGERS = KIND.integer | KIND.bigInteger | KIND.plusInteger | KIND.negative;
const FRACTIONS = KIND.shortFraction | KIND.paddedFraction | KIND.smallFraction;
const COMMAS = KIND.comma | KIND.commaOrGroup | KIND.groupedComma;
const GROUPS = KIND.pointOrGroup | KIND.groupedInteger | KIND.groupedComma;
const NUMBERS = INTEGERS | FRACTIONS | COMMAS | GROUPS | KIND.point | KIND.bareExponent | KIND.inexact;
const AS_POINT = '`decimal: "."`';
const AS_COMMA = '`decimal: ","`';
const AS_GROUPS = `${AS_COMMA} with \`thousands: "."\``;
const TOO_MANY_DIGITS = "has more digits than a number keeps";

/** The null words that mean something else too, and the kinds of text among which they may. */
const REAL_WORDS: Record<string, number> = {
  NA: KIND.shortCapitals | KIND.no,
  NULL: KIND.longCapitals,
  None: KIND.text,
  null: KIND.text,
  nan: KIND.text,
};

function hasOnly({ kinds }: Evidence, allowed: number): boolean {
  return (kinds & ~(allowed | NOTHING)) === 0;
}

function inDoubt(kinds: number, reason: string): Verdict {
  return { type: "string", doubt: { kinds, reason } };
}

/** `1.1` and `1.10` are one number, but two versions. Whoever writes numbers pads all of them, or none. */
function mayBePairs(column: Evidence): boolean {
  return (
    column.has(KIND.shortFraction) &&
    column.has(KIND.paddedFraction) &&
    !column.has(KIND.smallFraction | KIND.negative | KIND.groupedComma)
  );
}

/** Semicolons separate cells where the comma is the decimal mark. Elsewhere `1,2` may as well be a list. */
function showsComma(column: Evidence, delimiter: string): boolean {
  if (column.has(KIND.groupedComma)) return true;
  if (!column.has(KIND.comma) || mayBePairs(column)) return false;
  return delimiter === ";" || (delimiter !== "," && column.has(KIND.smallFraction));
}

/** The decimal mark that the columns show. Only a format that has a `delimiter` can be told to read commas. */
export function marksOf(columns: Evidence[], delimiter: string | undefined, isGiven: boolean): Marks {
  const numeric = columns.filter((column) => hasOnly(column, NUMBERS | KIND.nullWord));
  const hasPoint = numeric.some((column) => column.has(KIND.point) && !mayBePairs(column));
  const hasComma =
    delimiter !== undefined &&
    numeric.some((column) => !column.has(KIND.point) && showsComma(column, delimiter));
  const isComma = hasComma && (!hasPoint || delimiter === ";");
  return {
    decimal: isComma ? "," : ".",
    isGiven,
    // Among semicolons a lone `1.2` is as likely a version or a day, and says nothing about `1.000`.
    isShown: isComma ? !hasPoint : hasPoint && delimiter !== ";" && !numeric.some((one) => one.has(COMMAS)),
    canBeSet: delimiter !== undefined,
  };
}

/** Whether a column of numbers has points between its thousands. */
export function hasGroups(column: Evidence, { decimal }: Marks): boolean {
  return decimal === "," && column.has(GROUPS);
}

/** Whether a column would have a type if its null words were null. */
export function wantsNulls(column: Evidence): boolean {
  const isTyped = [NUMBERS, DATES, KIND.boolean | KIND.no].some((kinds) =>
    hasOnly(column, kinds | KIND.nullWord),
  );
  const isWritten = (["dmy", "mdy", "amount open", "percent open"] as const).some((one) =>
    column.spellings.fits(one),
  );
  return (isTyped || (isWritten && column.has(KIND.text))) && !hasOnly(column, KIND.nullWord | KIND.no);
}

/** Whether a null word may be a real value in this column, as NA is Namibia among other codes. */
export function mayBeReal(word: string, column: Evidence): boolean {
  if (!column.nullWords.has(word) || !Object.hasOwn(REAL_WORDS, word) || wantsNulls(column)) return false;
  return column.has(REAL_WORDS[word]) || (word !== "NULL" && hasOnly(column, KIND.nullWord));
}

/** With `isTyped`, the file gave the values their types, so a string is meant as one unless it is a date. */
export function verdictOn(column: Evidence, isTyped: boolean, marks: Marks): Verdict {
  if (hasOnly(column, 0)) return { type: isTyped ? "any" : "string" };
  if (column.has(TYPED)) return verdictOnTyped(column);
  if (hasOnly(column, DATES)) {
    if (!column.has(KIND.localTime) || !column.has(KIND.zonedTime)) return { type: "date" };
    return inDoubt(KIND.localTime, "has no offset from UTC, and other times have one");
  }
  if (isTyped) return { type: "string" };
  if (hasOnly(column, KIND.boolean | KIND.no))
    return { type: column.has(KIND.boolean) ? "boolean" : "string" };
  return hasOnly(column, NUMBERS) ? verdictOnNumbers(column, marks) : { type: "string" };
}

/** What the columns of an input show, or the user has said, of its dates and of the commas in its numbers. */
interface Writing {
  order: "dmy" | "mdy" | undefined;
  style: MarkStyle;
}

export function writingOf(columns: Evidence[], marks: Marks, given: Writing["order"]): Writing {
  const texts = columns.filter((column) => column.has(KIND.text) && !column.has(TYPED | KIND.nullWord));
  const shows = (order: "dmy" | "mdy", other: "dmy" | "mdy"): boolean =>
    texts.some(({ spellings }) => spellings.fits(order) && !spellings.fits(other));
  const [dmy, mdy] = [shows("dmy", "mdy"), shows("mdy", "dmy")];
  const hasGroups = texts.some(({ spellings }) => spellings.fits("grouped") && spellings.showsGroups);
  return {
    order: given ?? (dmy === mdy ? undefined : dmy ? "dmy" : "mdy"),
    style: marks.decimal === "," ? "comma" : hasGroups && marks.canBeSet && !marks.isGiven ? "point" : "open",
  };
}

/** The verdict on a column that `verdictOn` calls a string, if all its texts are values as people write them. */
export function verdictOnWritten(
  column: Evidence,
  isTyped: boolean,
  { order, style }: Writing,
): Verdict | undefined {
  const { spellings } = column;
  if (column.has(TYPED | KIND.nullWord) || !column.has(KIND.text | KIND.commaOrGroup)) return undefined;
  if (spellings.fits(order ?? "date")) {
    const isMixed =
      (spellings.hasLocalTime || column.has(KIND.localTime)) &&
      (spellings.hasZonedTime || column.has(KIND.zonedTime));
    return isMixed ? undefined : { type: "date" };
  }
  if (spellings.fits("dmy") && spellings.fits("mdy"))
    return inDoubt(
      KIND.text,
      'may have the day or the month first. Give `dateOrder: "dmy"` or `dateOrder: "mdy"` to read it as a date',
    );
  if (isTyped) return undefined;
  if (style === "point" && spellings.fits("grouped")) return { type: "number" };
  if (spellings.fits(`amount ${style}`)) return { type: "amount" };
  return spellings.fits(`percent ${style}`) ? { type: "percent" } : undefined;
}

/** Whether all the values came as numbers. */
export function hasOnlyNumbers(column: Evidence): boolean {
  return hasOnly(column, KIND.typedInteger | KIND.typedFloat | KIND.inexact);
}

function verdictOnTyped(column: Evidence): Verdict {
  if (hasOnlyNumbers(column))
    return column.has(KIND.inexact) ? inDoubt(KIND.inexact, TOO_MANY_DIGITS) : { type: "number" };
  if (hasOnly(column, KIND.typedInteger | KIND.typedBigInt)) return { type: "bigint" };
  return { type: hasOnly(column, KIND.typedBoolean) ? "boolean" : "any" };
}

function verdictOnNumbers(column: Evidence, marks: Marks): Verdict {
  if (column.has(KIND.bareExponent) && !column.has(KIND.point))
    return inDoubt(KIND.bareExponent, "may be a code, and not a number with an exponent");
  if (hasOnly(column, INTEGERS)) {
    if (column.has(KIND.plusInteger) && !column.has(KIND.negative))
      return inDoubt(KIND.plusInteger, "may be a code, whose plus a number would drop");
    return { type: column.has(KIND.bigInteger) ? "bigint" : "number" };
  }
  if (column.has(KIND.inexact | KIND.bigInteger))
    return inDoubt(KIND.inexact | KIND.bigInteger, TOO_MANY_DIGITS);
  if (marks.isGiven) return { type: "number" };
  return (marks.decimal === "," ? doubtUnderCommas : doubtUnderPoints)(column, marks) ?? { type: "number" };
}

function doubtUnderPoints(column: Evidence, { isShown, canBeSet }: Marks): Verdict | undefined {
  const doubt = (kinds: number, meanings: string, options: string): Verdict =>
    inDoubt(kinds, `may be ${meanings}${canBeSet ? `. Give ${options} to read it as a number` : ""}`);
  if (column.has(KIND.groupedComma | KIND.groupedInteger))
    return doubt(
      KIND.groupedComma | KIND.groupedInteger,
      "a code, or have points between thousands",
      AS_GROUPS,
    );
  if (column.has(KIND.comma)) return doubt(KIND.comma, "a list, or have a decimal comma", AS_COMMA);
  if (column.has(KIND.commaOrGroup))
    return doubt(
      KIND.commaOrGroup,
      "a list, a fraction or thousands",
      `either ${AS_COMMA} or \`thousands: ","\``,
    );
  if (mayBePairs(column)) return doubt(KIND.paddedFraction, "a version, whose last zero matters", AS_POINT);
  // Whoever writes the fraction 1.500 also writes 250.000, and not 250.
  const looksGrouped = column.has(KIND.paddedFraction) && column.has(KIND.integer);
  if (!column.has(KIND.pointOrGroup) || column.has(KIND.point) || (isShown && !looksGrouped))
    return undefined;
  return doubt(KIND.pointOrGroup, "a fraction or thousands", `either ${AS_POINT} or ${AS_GROUPS}`);
}

function doubtUnderCommas(column: Evidence, { isShown }: Marks): Verdict | undefined {
  if (column.has(KIND.point))
    return inDoubt(KIND.point, "has a point, where other columns have a decimal comma");
  if (mayBePairs(column))
    return inDoubt(KIND.comma, `may be a list. Give ${AS_COMMA} to read it as a number`);
  const unsure = KIND.pointOrGroup | KIND.commaOrGroup;
  if (isShown || !column.has(unsure) || column.has(KIND.comma | KIND.groupedComma)) return undefined;
  return inDoubt(unsure, "may be a fraction or thousands, and other columns have both decimal marks");
}
