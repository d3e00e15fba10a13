/** Follows which of the types for written values would take all the texts of a column, such as `amount` for `$1,250.00`. */
import { type Clock, type Notation, readAmount, readDate, readNumber, readPercent } from "@inputformat/core";

/** The marks under which amounts and percentages are tried: none that are given, a decimal point, and a decimal comma. */
export type MarkStyle = "open" | "point" | "comma";
type Spelling = "date" | "dmy" | "mdy" | "grouped" | `${"amount" | "percent"} ${MarkStyle}`;

const NOTATIONS: Record<MarkStyle, Notation> = {
  open: { decimal: ".", thousands: undefined },
  point: { decimal: ".", thousands: ",", isGiven: true },
  comma: { decimal: ",", thousands: ".", isGiven: true },
};
/** A zone that refuses every time which has no offset. */
const NO_ZONE: Clock["zone"] = () => Number.NaN;

/** Whether a text is surely a date. `2025.3.1` may be a version, and so may a date with a short year. `09:00-11:00` may be a span of time. */
const isDate = (text: string, order?: Clock["order"]): boolean =>
  /\d{4}/.test(text) &&
  !/^\d{4}\.|^\d+$|\s\d\d?:\d\d ?-\d\d:\d\d$/.test(text) &&
  readDate(text, { order }) !== undefined;

export class Spellings {
  /** Whether some number has commas that can only stand between thousands. */
  showsGroups = false;
  hasLocalTime = false;
  hasZonedTime = false;
  readonly #tests: Map<Spelling, (text: string) => boolean>;
  /** The currency of the first amount that has one. Another would give the numbers different meanings. */
  #currency: string | undefined;

  /** With a `notation`, the user has given the marks. */
  constructor(notation: Notation | undefined) {
    const styles = Object.entries(NOTATIONS).map(
      ([style, own]) => [style as MarkStyle, notation ? { ...notation, isGiven: true } : own] as const,
    );
    this.#tests = new Map<Spelling, (text: string) => boolean>([
      ["date", isDate],
      ["dmy", (text) => isDate(text, "dmy")],
      ["mdy", (text) => isDate(text, "mdy")],
      [
        "grouped",
        (text) =>
          /^-?(0|[1-9][\d,]{0,17})(\.\d{1,9})?$/.test(text) &&
          readNumber(text, NOTATIONS.point) !== undefined &&
          text.replace(/\D/g, "").length <= 15,
      ],
    ]);
    for (const [style, own] of styles) {
      this.#tests.set(
        `amount ${style}`,
        (text) => readAmount(text, own) !== undefined && this.#hasSameCurrency(text),
      );
      this.#tests.set(`percent ${style}`, (text) => readPercent(text, own) !== undefined);
    }
  }

  add(text: string): void {
    if (this.#tests.size === 0) return;
    for (const [spelling, test] of this.#tests) if (!test(text)) this.#tests.delete(spelling);
    this.showsGroups ||= this.#tests.has("grouped") && /,.*[.,]/.test(text);
    const order = (["dmy", "mdy"] as const).find((one) => this.#tests.has(one));
    if (order && text.includes(":"))
      this[readDate(text, { order, zone: NO_ZONE }) ? "hasZonedTime" : "hasLocalTime"] = true;
  }

  /** `add`, without the work, for a text that is known to be a plain number or a date in ISO 8601. */
  addPlain(kind: "number" | "date"): void {
    for (const spelling of this.#tests.keys())
      if (
        kind === "date" ? !/^(date|dmy|mdy)/.test(spelling) : !/^(grouped|amount (open|point))/.test(spelling)
      )
        this.#tests.delete(spelling);
  }

  fits(spelling: Spelling): boolean {
    return this.#tests.has(spelling) && (!spelling.startsWith("amount") || this.#currency !== undefined);
  }

  /** Whether an amount is surely one in the column's currency. A code of three capitals with no space after it, as in `USD100`, is as likely an id, and without cents, as in `PHP 7.4`, a name. */
  #hasSameCurrency(text: string): boolean {
    const currency = text.replace(/[\d\s.,'’()+\-\u2212]/g, "");
    if (currency !== "") this.#currency ??= currency;
    return (
      (currency === "" || currency === this.#currency) &&
      (!/^[A-Z]{3}$/.test(currency) || /[.,]\d\d(?!\d)/.test(text)) &&
      !/\p{L}-?\d|\d\p{L}|^0\d/u.test(text) &&
      text.replace(/\D/g, "").length <= 15
    );
  }
}
