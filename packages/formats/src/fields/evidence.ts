/**
 * What the values of one column prove about its type. Each value is sorted into kinds and then dropped,
 * so a column takes the same memory however many it sees.
 */
import { type Notation, readBigInt, readDate, readNumber } from "@inputformat/core";
import { Spellings } from "./spellings.ts";

/** The kinds of value, as bits. The first few are of values that came with a type, and the rest are of text. */
export const KIND = {
  null: 0x1,
  typedInteger: 0x2,
  typedFloat: 0x4,
  typedBigInt: 0x8,
  typedBoolean: 0x10,
  object: 0x20,
  blank: 0x40,
  /** Text that no other type takes, such as a word or `00123`. */
  text: 0x80,
  /** One of `NULL_WORDS`. */
  nullWord: 0x100,
  integer: 0x200,
  bigInteger: 0x400,
  /** `+47`. */
  plusInteger: 0x800,
  negative: 0x1000,
  /** `2.5` and `1e-7`. */
  point: 0x2000,
  /** `2,5`. */
  comma: 0x4000,
  /** `1.250`, whose point may separate thousands. */
  pointOrGroup: 0x8000,
  /** `1,250`. */
  commaOrGroup: 0x10000,
  /** `1.250.000`. */
  groupedInteger: 0x20000,
  /** `1.250,5`. */
  groupedComma: 0x40000,
  /** `12E3`. */
  bareExponent: 0x80000,
  /** A number that a double would round. */
  inexact: 0x100000,
  /** A fraction of one digit. This kind and the next two come with that of a decimal mark. */
  shortFraction: 0x200000,
  /** A longer fraction that ends in a zero, as in `3.10`. */
  paddedFraction: 0x400000,
  /** One that starts with a zero, as in `3.05`, which a version or a list does not. */
  smallFraction: 0x800000,
  day: 0x1000000,
  localTime: 0x2000000,
  zonedTime: 0x4000000,
  boolean: 0x8000000,
  /** The word "no", which is also a code for Norway. */
  no: 0x10000000,
  /** These two go with `text`: up to four capitals, as in a code, and four or more, as in a name. */
  shortCapitals: 0x20000000,
  longCapitals: 0x40000000,
} as const;

/** What programs write for a missing value. */
const NULL_WORDS = new Set(["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N"]);
const PLAIN_NUMBERS =
  KIND.integer | KIND.negative | KIND.point | KIND.shortFraction | KIND.paddedFraction | KIND.smallFraction;
const EXAMPLES = 3;
/** A double keeps any decimal of this many digits. */
const SAFE_DIGITS = 15;
const [PLUS, COMMA, MINUS, POINT, ZERO, NINE] = Buffer.from("+,-.09");

const EXPONENT = /^[+-]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)e[+-]?\d+$/i;
const GROUPED = /^-?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?$/;
const IP_ADDRESS = /^\d+(?:\.[12]\d\d){3}$/;
/** A Date keeps nine digits of a second at most, and no zone is more than 14 hours from UTC. */
const TIME = String.raw`[T ](?:[01]\d|2[0-4]):[0-5]\d(?::[0-5]\d(?:[.,]\d{1,9}0*)?)?`;
const ZONE = String.raw` ?(?:Z|[+-](?:0\d|1[0-4])(?::?[0-5]\d)?)`;
const DATE = new RegExp(String.raw`^(?:\d{4}|[+-]\d{6})-\d\d-\d\d(?:${TIME}(?:${ZONE})?)?$`, "i");
const ENDS_IN_ZONE = new RegExp(`${TIME}${ZONE}$`, "i");
/** `2026-01-31 09:00-11:00` is more likely a span of hours than a time with an offset. */
const SPAN = /^\S+ \d\d:\d\d ?-/;
/** The days that every year has, at the hours that every day has. Only the others need `readDate`, which is slow. */
const USUAL_DAY = /^\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])(?!.24)/;

export class Evidence {
  /** The kinds that its values had. */
  kinds = 0;
  /** The first few distinct values. */
  readonly examples: unknown[] = [];
  readonly nullWords: Set<string> = new Set();
  readonly spellings: Spellings;
  /** The kinds of the latest plain number or date. Another value of the same kinds would tell `spellings` nothing new. */
  #plainKinds = 0;
  /** The first value of each kind, by the kinds that it was the first to have. */
  readonly #firsts = new Map<number, unknown>();
  readonly #notation: Notation | undefined;

  /** With a `notation`, numbers are known to be written in it, and count as if they had a decimal point and no groups. */
  constructor(notation?: Notation) {
    this.#notation = notation;
    this.spellings = new Spellings(notation);
  }

  add(value: unknown): void {
    const kinds = typeof value === "string" ? this.#kindsOfText(value.trim()) : kindOfTyped(value);
    this.#note(kinds, value);
    if (typeof value === "string" && kinds !== this.#plainKinds) this.#spell(value.trim(), kinds);
    if (this.examples.length < EXAMPLES && !(kinds & (KIND.null | KIND.blank | KIND.nullWord))) {
      if (!this.examples.includes(value)) this.examples.push(copyOf(value));
    }
  }

  /** Takes the text of a number that `add` has had with its type. */
  addWritten(text: string): void {
    // This is how our own JSON spells infinity, and what `nonFinite` makes of the word.
    if (!/^-?1e999$/.test(text)) this.#note(kindsOfNumber(text) & KIND.inexact, text);
  }

  /** Whether any value had one of these kinds. */
  has(kinds: number): boolean {
    return (this.kinds & kinds) !== 0;
  }

  /** The first value that had one of these kinds. */
  firstOf(kinds: number): unknown {
    return [...this.#firsts].find(([own]) => own & kinds)?.[1];
  }

  #spell(text: string, kinds: number): void {
    if (kinds & (KIND.blank | KIND.nullWord)) return;
    const isNumber = (kinds & ~PLAIN_NUMBERS) === 0;
    if (isNumber || kinds & (KIND.day | KIND.localTime | KIND.zonedTime)) {
      this.#plainKinds = kinds;
      this.spellings.addPlain(isNumber ? "number" : "date");
    } else this.spellings.add(text);
  }

  #note(kinds: number, value: unknown): void {
    if (kinds & ~this.kinds) this.#firsts.set(kinds & ~this.kinds, copyOf(value));
    this.kinds |= kinds;
  }

  #kindsOfText(text: string): number {
    if (text === "") return KIND.blank;
    const first = text.charCodeAt(0);
    if (first <= NINE && first >= PLUS)
      return this.has(KIND.text) ? KIND.text : kindsOfFigure(text, this.#notation);
    if (text.length > 5) return this.has(KIND.longCapitals) ? KIND.text : kindsOfWord(text);
    if (!NULL_WORDS.has(text)) return kindsOfWord(text);
    this.nullWords.add(text);
    return KIND.nullWord;
  }
}

/** A slice of a string would keep its whole chunk in memory. */
function copyOf(value: unknown): unknown {
  return typeof value === "string" ? structuredClone(value) : value;
}

function kindOfTyped(value: unknown): number {
  if (value === null) return KIND.null;
  if (typeof value === "number") return Number.isSafeInteger(value) ? KIND.typedInteger : KIND.typedFloat;
  if (typeof value === "bigint") return KIND.typedBigInt;
  return typeof value === "boolean" ? KIND.typedBoolean : KIND.object;
}

function kindsOfWord(text: string): number {
  if (text.length <= 5 && /^(?:true|false|yes|no)$/i.test(text))
    return text.length === 2 ? KIND.no : KIND.boolean;
  if (!/^[A-Z]+$/.test(text)) return KIND.text;
  return KIND.text | (text.length <= 4 ? KIND.shortCapitals : 0) | (text.length >= 4 ? KIND.longCapitals : 0);
}

/** The kinds of a text that starts as a number or a date does. */
function kindsOfFigure(text: string, notation: Notation | undefined): number {
  if (!notation) return kindsOfNumber(text) || kindOfDate(text);
  if ((readNumber(text, notation) ?? readBigInt(text, notation)) === undefined) return kindOfDate(text);
  const plain = text.split(notation.decimal).map((part) => part.replace(/[^\de+-]/gi, ""));
  return kindsOfNumber(plain.join(".")) || KIND.text;
}

/** Gives 0 for what is no number. Most cells come here, so the usual forms are told apart without patterns. */
function kindsOfNumber(text: string): number {
  const sign = text.charCodeAt(0);
  const start = sign === MINUS || sign === PLUS ? 1 : 0;
  const mark = digitsEnd(text, start);
  const whole = mark - start;
  const startsWithZero = text.charCodeAt(start) === ZERO;
  const signed = sign === MINUS ? KIND.negative : 0;
  // Codes such as 00123 and +4712345678 would lose their meaning as numbers.
  if ((startsWithZero && whole > 1) || (sign === PLUS && whole >= 7)) return 0;
  if (mark === text.length) {
    if (whole === 0) return 0;
    if (whole > SAFE_DIGITS && !Number.isSafeInteger(Number(text))) return KIND.bigInteger;
    return sign === PLUS ? KIND.plusInteger : KIND.integer | signed;
  }
  const markCode = text.charCodeAt(mark);
  const fraction = text.length - mark - 1;
  if ((markCode !== POINT && markCode !== COMMA) || digitsEnd(text, mark + 1) < text.length)
    return markCode === MINUS ? 0 : kindsOfRareNumber(text);
  if (markCode === POINT ? whole + fraction === 0 : whole === 0 || fraction === 0) return 0;
  if (whole + fraction > SAFE_DIGITS && !isExact(text.replace(",", "."))) return KIND.inexact;
  const shape =
    signed |
    (fraction === 1 ? KIND.shortFraction : 0) |
    (fraction > 1 && text.charCodeAt(text.length - 1) === ZERO ? KIND.paddedFraction : 0) |
    (fraction > 1 && text.charCodeAt(mark + 1) === ZERO ? KIND.smallFraction : 0);
  const mayGroup = fraction === 3 && whole >= 1 && whole <= 3 && !startsWithZero;
  if (markCode === POINT) return shape | (mayGroup ? KIND.pointOrGroup : KIND.point);
  return shape | (mayGroup ? KIND.commaOrGroup : KIND.comma);
}

function kindsOfRareNumber(text: string): number {
  if (EXPONENT.test(text)) {
    return (/[.+-]/.test(text) ? KIND.point : KIND.bareExponent) | (isExact(text) ? 0 : KIND.inexact);
  }
  if (!GROUPED.test(text) || IP_ADDRESS.test(text) || text.replace(/\D/g, "").length > SAFE_DIGITS) return 0;
  return text.includes(",") ? KIND.groupedComma : KIND.groupedInteger;
}

function digitsEnd(text: string, from: number): number {
  let at = from;
  while (at < text.length && text.charCodeAt(at) >= ZERO && text.charCodeAt(at) <= NINE) at++;
  return at;
}

/** Whether the nearest double gives these digits back, printed in its shortest form or to as many places. */
function isExact(text: string): boolean {
  const number = Number(text);
  if (String(number) === text) return true;
  const digitsOf = (printed: string): string =>
    /[1-9](?:\d*[1-9])?/.exec(printed.replace(/e.*|\./gi, ""))?.[0] ?? "";
  const digits = digitsOf(text);
  if (digits === digitsOf(String(number))) return true;
  const isLong = digits.length > SAFE_DIGITS && digits.length <= 100;
  return isLong && digits === digitsOf(number.toPrecision(digits.length));
}

function kindOfDate(text: string): number {
  if (!DATE.test(text) || !(USUAL_DAY.test(text) || readDate(text))) return KIND.text;
  if (!text.includes(":")) return KIND.day;
  if (!ENDS_IN_ZONE.test(text)) return KIND.localTime;
  return SPAN.test(text) ? KIND.text : KIND.zonedTime;
}
