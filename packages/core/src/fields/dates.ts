/** Reads days and times as people write them, from text without spaces around it. Each reader gives `undefined` for text that does not fit. */
import { dateOf } from "../base/timestamp.ts";
import { DAY_MS, MAX_TIME, type Zone, zoneOf } from "./zones.ts";

/** What a date's own text may leave open. */
export interface Clock {
  order?: "dmy" | "mdy";
  zone?: Zone;
}

/** Excel's number for 1970-01-01. It counts a 29 February 1900, which is its day 60. */
const EXCEL_EPOCH = 25_569;
const EXCEL_LEAP_DAY = 60;
const MONTHS = "january february march april may june july august september october november december".split(
  " ",
);
const WEEKDAYS = "sunday monday tuesday wednesday thursday friday saturday".split(" ");
/** The hours of the zones that RFC 2822 names. Elsewhere, a name such as CST has several meanings. */
const MAIL_ZONES: Record<string, number> = {
  est: -5,
  edt: -4,
  cst: -6,
  cdt: -5,
  mst: -7,
  mdt: -6,
  pst: -8,
  pdt: -7,
};
const MAIL_DAY = /^(?:[a-z]{3}, *)?\d\d? [a-z]{3} /i;

const OFFSET = String.raw`(?<sign>[+-])(?<zoneHour>\d\d)(?::?(?<zoneMinute>\d\d))?`;
const ZONE = `(?<zone> ?(?:z|(?:utc?|gmt)|(?:utc|gmt)?${OFFSET}(?: utc| \\([^)]*\\))?|(?<mailZone>[ecmp][sd]t)))?`;
const FRACTION = String.raw`(?:[.,](?<fraction>\d+))?`;
const CLOCK = String.raw`(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)${FRACTION})?(?:\s?(?<half>[ap])\.?m\.?)?`;
const TIME = `(?:(?:t|:|,? +|,? at )${CLOCK}${ZONE})?`;
const WEEKDAY = "(?:(?<weekday>[a-z]{3,9})\\.?,? +)?";
const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th)?`;
const NAME = String.raw`(?<name>[a-z]{3,9})\.?`;
/** The order of a day's first two numbers is open in this one alone. */
const BY_NUMBERS = String.raw`(?<first>\d\d?)(?<mark>[/.-])(?<other>\d\d?)\k<mark>(?<year>\d{4}|\d\d)${TIME}`;

const SPELLINGS = [
  String.raw`(?<year>\d{4}|[+-]\d{6})(?<mark>[/.-])(?<month>\d\d?)\k<mark>(?<day>\d\d?)${TIME}`,
  String.raw`(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)(?:t(?<hour>\d\d)(?<minute>\d\d)(?:(?<second>\d\d)${FRACTION})?${ZONE})?`,
  BY_NUMBERS,
  String.raw`${WEEKDAY}${DAY}\.?[ /-]?${NAME},?[ /-]?(?<year>\d{4}|\d\d)${TIME}`,
  String.raw`${WEEKDAY}${NAME}[ /-]+${DAY}(?:, ?|[ /-])(?<year>\d{4})${TIME}`,
  String.raw`(?<year>\d{4})[ /-]${NAME}[ /-]${DAY}${TIME}`,
  // C's asctime and the `date` command put the year last.
  String.raw`${WEEKDAY}${NAME} +${DAY} ${CLOCK}${ZONE} (?<year>\d{4})`,
].map((source) => new RegExp(`^${source}$`, "i"));

export function clockOf(order: Clock["order"], timeZone: string | undefined): Clock {
  return { order, zone: timeZone === undefined ? undefined : zoneOf(timeZone) };
}

export function readDate(text: string, clock: Clock = {}): Date | undefined {
  return (clock.order && usualDay(text, clock.order)) ?? anyDate(text, clock);
}

/** The reference for `usualDay`, and for the kernels. A day without a time is its midnight in UTC, in any zone. */
export function anyDate(text: string, { order, zone }: Clock): Date | undefined {
  let parts: Record<string, string | undefined> | undefined;
  for (let at = 0; at < SPELLINGS.length && !parts; at++) parts = SPELLINGS[at].exec(text)?.groups;
  const day = parts && dayIn(parts, order);
  if (!parts || day === undefined) return undefined;
  const {
    hour: hourText,
    minute = 0,
    second = 0,
    fraction = "",
    half,
    sign,
    zoneHour = 0,
    zoneMinute = 0,
    mailZone,
  } = parts;
  if (hourText === undefined) return new Date(day);
  const given = Number(hourText);
  const hour = half ? (given % 12) + (/p/i.test(half) ? 12 : 0) : given;
  const nanoseconds = Number(fraction.slice(0, 9).padEnd(9, "0"));
  const isEndOfDay = hour === 24 && Number(minute) + Number(second) + nanoseconds === 0;
  const isHour = half ? given >= 1 && given <= 12 : hour < 24 || isEndOfDay;
  if (!isHour || Math.max(Number(minute), Number(second), Number(zoneMinute)) > 59 || Number(zoneHour) > 23)
    return undefined;
  if (mailZone && !MAIL_DAY.test(text)) return undefined;
  const local =
    day + 1000 * (3600 * hour + 60 * Number(minute) + Number(second)) + Math.floor(nanoseconds / 1e6);
  const minutes = mailZone
    ? 60 * MAIL_ZONES[mailZone.toLowerCase()]
    : (sign === "-" ? -1 : 1) * (60 * Number(zoneHour) + Number(zoneMinute));
  return timeAt(zone && parts.zone === undefined ? zone(local) : local - 60_000 * minutes, nanoseconds % 1e6);
}

/** The time of a day's midnight in UTC. */
function dayIn(parts: Record<string, string | undefined>, order: Clock["order"]): number | undefined {
  const { first, other, name, weekday, year: digits = "" } = parts;
  // With a year of two digits, even 01-Mar-25 could have the year first.
  if (!order && (first !== undefined || digits.length === 2)) return undefined;
  const [day, month] =
    first === undefined ? [parts.day, parts.month] : order === "dmy" ? [first, other] : [other, first];
  const monthIndex = name ? indexOfName(MONTHS, name) : Number(month) - 1;
  const year = Number(digits) + (digits.length > 2 ? 0 : Number(digits) < 69 ? 2000 : 1900);
  const date = new Date(0);
  date.setUTCFullYear(year, monthIndex, Number(day));
  // A day that its month lacks has rolled over into another.
  const isReal =
    date.getUTCMonth() === monthIndex && (!weekday || indexOfName(WEEKDAYS, weekday) === date.getUTCDay());
  return isReal ? date.getTime() : undefined;
}

function indexOfName(names: string[], given: string): number {
  const name = given.toLowerCase();
  return names.findIndex((full) => full === name || (name.length <= 5 && full.startsWith(name)));
}

/** Reads `27/02/2025` without a pattern. It leaves all else. */
export function usualDay(text: string, order: Clock["order"]): Date | undefined {
  const mark = text.charCodeAt(2);
  if (text.length !== 10 || mark !== text.charCodeAt(5) || mark < 0x2d || mark > 0x2f) return undefined;
  const [first, other] = [pairAt(text, 0), pairAt(text, 3)];
  const [day, month] = order === "dmy" ? [first, other] : [other, first];
  const year = 100 * pairAt(text, 6) + pairAt(text, 8);
  if (!(day >= 1 && day <= 31 && month >= 1 && month <= 12 && year >= 100)) return undefined;
  const time = Date.UTC(year, month - 1, day);
  return day <= 28 || time < Date.UTC(year, month, 1) ? new Date(time) : undefined;
}

function pairAt(text: string, at: number): number {
  const [tens, ones] = [text.charCodeAt(at) - 0x30, text.charCodeAt(at + 1) - 0x30];
  return tens >= 0 && tens <= 9 && ones >= 0 && ones <= 9 ? 10 * tens + ones : Number.NaN;
}

/** A count since 1970 with a decimal point, in units of `10 ** digits` nanoseconds. Every digit of it is kept. */
export function readUnixTime(text: string, digits: number): Date | undefined {
  const [, sign, whole, fraction = ""] = /^([+-]?)(\d{1,17})(?:\.(\d*))?$/.exec(text) ?? [];
  if (whole === undefined) return undefined;
  const count = BigInt(`${sign}${whole}${fraction.slice(0, digits).padEnd(digits, "0")}`);
  const rest = ((count % 1_000_000n) + 1_000_000n) % 1_000_000n;
  return timeAt(Number((count - rest) / 1_000_000n), Number(rest));
}

/** A spreadsheet's count of days, to the nearest millisecond, which is as fine as it keeps them. */
export function fromExcel(days: number, zone?: Zone): Date | undefined {
  if (!(days >= 0) || Math.floor(days) === EXCEL_LEAP_DAY) return undefined;
  const local = Math.round((days - EXCEL_EPOCH + Number(days < EXCEL_LEAP_DAY)) * DAY_MS);
  return timeAt(zone && local <= MAX_TIME ? zone(local) : local, 0);
}

function timeAt(ms: number, nanoseconds: number): Date | undefined {
  return Math.abs(ms) <= MAX_TIME ? dateOf(ms, nanoseconds) : undefined;
}
