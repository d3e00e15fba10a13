/** Reads numbers as people write them, from text without spaces around it. Each reader gives `undefined` for text that does not fit. */

/** How a file writes its numbers. */
export interface Notation {
  decimal: string;
  thousands: string | undefined;
  /** Whether the user has given either mark, which leaves no doubt about `1.250`. */
  isGiven?: boolean;
}

const PLAIN: Notation = { decimal: ".", thousands: undefined };
const INTEGER = /^[+-]?\d+$/;
const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;
/** Groups of three digits, or as in India of two before the last three, with commas between them. */
const GROUPED = /^[+-]?(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d{2})+,\d{3})$/;
/** Spreadsheets group digits with no-break spaces, which look like plain ones. */
const SPACES = /[ \u00a0\u202f]/g;
/** A sign such as `$` or `US$`, a code such as `EUR`, or one of the few that are written as words. */
const CURRENCY = /[A-Z]{0,3}\p{Sc}|(?<!\p{L})(?:[A-Z]{3}|kr\.?|Kč|zł|Ft|lei)(?!\p{L})/u;
/** These scale an amount, as in `5 M€` and `50¢`, so they cannot be dropped. */
const SCALED = /^(?:K|MM?|MN|MD|MRD|MIO|BN?|T|G)\p{Sc}|[¢￠]/u;
/** One mark before exactly three digits may be a decimal mark or stand between thousands. */
const IN_DOUBT = /^[1-9]\d{0,2}[.,]\d{3}$/;
const [DOLLAR, COMMA, MINUS, POINT, ZERO] = Buffer.from("$,-.0");

let currencyCodes: Set<string> | undefined;

/** Plain digits outside the safe range do not fit, since a number would change them. */
export function readNumber(text: string, notation: Notation = PLAIN): number | undefined {
  const plain = inPlainNotation(text, notation);
  if (!DECIMAL.test(plain))
    return /^[+-]?inf(inity)?$/i.test(text) ? (text[0] === "-" ? -Infinity : Infinity) : undefined;
  const number = Number(plain);
  return Number.isSafeInteger(number) || !INTEGER.test(plain) ? number : undefined;
}

export function readBigInt(text: string, notation: Notation = PLAIN): bigint | undefined {
  const plain = inPlainNotation(text, notation);
  return INTEGER.test(plain) ? BigInt(plain) : undefined;
}

export function readAmount(text: string, notation: Notation = PLAIN): number | undefined {
  return (
    (notation.decimal === "." && (notation.thousands ?? ",") === "," ? usualAmount(text) : undefined) ??
    anyAmount(text, notation)
  );
}

/** The reference for `usualAmount`. */
export function anyAmount(text: string, notation: Notation): number | undefined {
  // A spreadsheet may export any number with an exponent.
  if (/^[+-]?\d(?:[.,]\d+)?e[+-]\d\d?$/i.test(text)) return readNumber(text, notation);
  const [currency] = CURRENCY.exec(text) ?? [""];
  if (SCALED.test(currency)) return undefined;
  currencyCodes ??= new Set(Intl.supportedValuesOf("currency"));
  if (/^[A-Z]{3}$/.test(currency) && !currencyCodes.has(currency)) return undefined;
  const [, before, digits, after] = /^(\D*?)([.,]?\d(?:.*\d)?)(\D*)$/su.exec(text) ?? [];
  if (digits === undefined) return undefined;
  const signs = `${before}#${after}`.replace(currency, "").replace(/\s/g, "").replace("\u2212", "-");
  const isNegative = ["-#", "#-", "(#)"].includes(signs);
  if (!isNegative && signs !== "#" && signs !== "+#") return undefined;
  const plain = plainDigits(digits, notation, true);
  const amount = /^[\d.]+$/.test(plain) ? readNumber(plain) : undefined;
  return isNegative && amount !== undefined ? 0 - amount : amount;
}

/** Reads the likes of `-$1,250.00` without a pattern. It leaves all that is in any doubt. */
export function usualAmount(text: string): number | undefined {
  const isNegative = text.charCodeAt(0) === MINUS;
  let at = isNegative ? 1 : 0;
  const sign = text.charCodeAt(at);
  if (sign === DOLLAR || sign === 0xa3 || sign === 0x20ac) at++;
  const point = text.length - 3;
  if (point <= at || point - at > 13 || text.charCodeAt(point) !== POINT) return undefined;
  const isGrouped = point - at > 4 && text.charCodeAt(point - 4) === COMMA;
  if (isGrouped && ((point - at) % 4 === 0 || text.charCodeAt(at) === ZERO)) return undefined;
  let cents = 0;
  for (; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (at === point) continue;
    if (isGrouped && at < point && (point - at) % 4 === 0) {
      if (code !== COMMA) return undefined;
    } else if (code >= ZERO && code <= ZERO + 9) cents = cents * 10 + (code - ZERO);
    else return undefined;
  }
  return (isNegative ? 0 - cents : cents) / 100;
}

/** The decimal mark is moved in the text, since a division by 100 would round twice. */
export function readPercent(text: string, notation: Notation = PLAIN): number | undefined {
  const [, sign, digits] = /^([+\-\u2212]?)([.,]?\d(?:.*\d)?)\s?%$/s.exec(text) ?? [];
  const plain = digits === undefined ? "" : plainDigits(digits, notation, false);
  if (!/^[\d.]+$/.test(plain) || !DECIMAL.test(plain)) return text === "0" ? 0 : undefined;
  return Number(`${sign.replace("\u2212", "-")}${plain}e-2`);
}

/** Whether an amount or a percentage is refused only for want of `decimal` or `thousands`. */
export function hasMarksInDoubt(text: string): boolean {
  return IN_DOUBT.test(/\d.*\d/s.exec(text)?.[0] ?? "");
}

/**
 * Digits with a decimal point and no groups, or "". Where no marks have been given, those that have one meaning are understood.
 * Money seldom has three decimals, so for that `1.250` is in doubt too.
 */
function plainDigits(digits: string, notation: Notation, isMoney: boolean): string {
  if (notation.isGiven && !(isMoney && !notation.thousands)) return inPlainNotation(digits, notation);
  if (!notation.isGiven && IN_DOUBT.test(digits) && (isMoney || digits.includes(","))) return "";
  const marks = [...digits.replace(/\d/g, "")];
  const last = marks.at(-1) ?? ".";
  const isDecimal = /[.,]/.test(last) && marks.indexOf(last) >= marks.length - 1;
  const decimal = notation.isGiven ? notation.decimal : isDecimal ? last : "\0";
  const thousands = marks.find((mark) => mark !== decimal);
  return thousands && !/[.,'’\s]/.test(thousands) ? "" : inPlainNotation(digits, { decimal, thousands });
}

/** Gives "" where the marks are out of place, so that 1,5 never passes for 15. */
export function inPlainNotation(text: string, { decimal, thousands }: Notation): string {
  if (decimal === "." && !thousands) return text;
  const [whole, ...fractions] = text.split(decimal);
  const groups = thousands ? whole.split(thousands.trim() === "" ? SPACES : thousands) : [whole];
  const isGrouped = groups.length > 1 && GROUPED.test(groups.join(","));
  if ((groups.length > 1 && !isGrouped) || [...groups, ...fractions].some((part) => /[.,]/.test(part)))
    return "";
  return [groups.join(""), ...fractions].join(".");
}
