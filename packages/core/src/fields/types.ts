/** How each type reads a text, and what to tell a user whose text it refuses. */
import { fromExcel, readDate, readUnixTime } from "./dates.ts";
import {
  hasMarksInDoubt,
  inPlainNotation,
  readAmount,
  readBigInt,
  readNumber,
  readPercent,
} from "./numbers.ts";
import { type Field, type ScalarType, takesNumbers } from "./options.ts";

/** Gives `undefined` for a text that does not fit, which includes any with spaces around it. */
type TextReader = (text: string, field: Field) => unknown;

const PARSE = "give the field a parse function";
const MARKS = "Set `decimal` or `thousands` to the marks that this file uses";
const BOOLEANS = new Map([
  ...["false", "f", "no", "0"].map((word) => [word, false] as const),
  ...["true", "t", "yes", "1"].map((word) => [word, true] as const),
]);

export const TEXT_READERS: Record<Exclude<ScalarType, "string" | "any">, TextReader> = {
  number: (text, { notation }) => readNumber(text, notation),
  integer(text, { notation }) {
    const number = readNumber(text, notation);
    return Number.isSafeInteger(number) ? number : undefined;
  },
  bigint: (text, { notation }) => readBigInt(text, notation),
  boolean: (text) => BOOLEANS.get(text.toLowerCase()),
  date: (text, { clock }) => readDate(text, clock),
  amount: (text, { notation }) => readAmount(text, notation),
  percent: (text, { notation }) => readPercent(text, notation),
  "unix-seconds": (text, { notation }) => readUnixTime(inPlainNotation(text, notation), 9),
  "unix-ms": (text, { notation }) => readUnixTime(inPlainNotation(text, notation), 6),
  "excel-date": (text, { notation, clock }) => fromExcel(readNumber(text, notation) ?? -1, clock.zone),
};

/** Why a text is not of its field's type, and the remedy. */
export function explain(field: Field, text: string): string {
  const { type, notation, nullTexts, isOptional } = field;
  const asNull = `If it stands for no value, ${nullTexts?.length ? "add it to" : "set"} \`nullValue\`${isOptional ? "" : " and add ? to the type"}. Otherwise`;
  const otherwise = `${nullTexts && /^#|^\P{N}*$/u.test(text) ? asNull : "For other spellings,"} ${PARSE}`;
  if (type === "date") return explainDate(field, text, otherwise);
  if (type === "boolean") return `which is none of true, false, t, f, yes, no, 1 and 0. ${otherwise}`;
  if (/^nan$/i.test(text) && takesNumbers(field))
    return "which is not a number. Add ? to its type to get null";
  if (/^(number|integer)$/.test(type) && readBigInt(text, notation) !== undefined)
    return "which has more digits than a number keeps. Give it the type bigint or string";
  const what = `which is not ${/^(bigint|integer)$/.test(type) ? "an integer" : NOUNS[type]}`;
  if (/^(bigint|integer|percent)$/.test(type) && readNumber(text, notation) !== undefined)
    return `${what}. Give it the type number`;
  const isSpelledOtherwise = (): boolean =>
    /^(amount|percent)$/.test(type)
      ? (type === "amount" ? readAmount : readPercent)(text) !== undefined || hasMarksInDoubt(text)
      : /^[+-]?\d*([.,'’\s]\d+)+$/.test(text);
  if (notation.isGiven && isSpelledOtherwise()) {
    const between = notation.thousands ? JSON.stringify(notation.thousands) : "nothing";
    return `${what} with "${notation.decimal}" as the decimal mark and ${between} between thousands. Correct \`decimal\` or \`thousands\`, or the record`;
  }
  if (/^(amount|percent)$/.test(type))
    return hasMarksInDoubt(text) ? `which may be a fraction or thousands. ${MARKS}` : `${what}. ${otherwise}`;
  if (isSpelledOtherwise()) return `${what}. ${MARKS}, or ${PARSE}`;
  const given = { ...notation, isGiven: notation.isGiven || hasMarksInDoubt(text) };
  const other = /%$/.test(text) ? "percent" : readAmount(text, given) === undefined ? undefined : "amount";
  return `${what}. ${other ? `Give it the type ${other}` : otherwise}`;
}

const NOUNS: Partial<Record<ScalarType, string>> = {
  number: "a number",
  amount: "an amount",
  percent: "a percentage, such as 12%",
  "unix-seconds": "a count of seconds since 1970",
  "unix-ms": "a count of milliseconds since 1970",
  "excel-date": "a spreadsheet's count of days",
};

function explainDate({ clock }: Field, text: string, otherwise: string): string {
  const orders = (["dmy", "mdy"] as const).filter(
    (order) => order !== clock.order && readDate(text, { order }),
  );
  const settings = orders.map((order) => `\`dateOrder: "${order}"\``).join(" or ");
  if (orders.length > 0)
    return clock.order
      ? `which is no date in this \`dateOrder\`. If the file has them the other way round, set ${settings}`
      : `and the order of a date's day and month is never guessed. To say which comes first, set ${settings}`;
  if (/^\d+([.,]\d+)?$/.test(text))
    return "which is a number. If it counts from 1970 or from 1900, give it the type unix-seconds, unix-ms or excel-date";
  return `which is not a day or time such as 2026-01-31, 31 Jan 2026 or 2026-01-31T09:30:00Z. ${otherwise}`;
}
