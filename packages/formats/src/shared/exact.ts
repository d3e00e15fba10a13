/** The values of binary formats, which stay exact where a number would not. */
import { dateOf, WithText } from "@inputformat/core";

const SAFE = BigInt(Number.MAX_SAFE_INTEGER);
/** A number keeps any decimal of up to 15 digits. */
const SAFE_DECIMAL = 10n ** 15n;
export const MAX_TIME = 8.64e15;
/** More digits after the point than this are taken for damage. */
export const MAX_SCALE = 1000;
export const UNITS_PER_MS: Readonly<Record<string, number>> = { millis: 1, micros: 1e3, nanos: 1e6 };
export const DAY_MS = 86_400_000;
const DAY_NS = DAY_MS * 1e6;

/** A number, or a BigInt outside the safe range. */
export function integerOf(value: bigint): number | bigint {
  return value >= -SAFE && value <= SAFE ? Number(value) : value;
}

/** A number if that has the same digits, and otherwise a string of them or, for an integer, a BigInt. */
export function decimalOf(unscaled: bigint, scale: number, keepsText: boolean): unknown {
  if (scale === 0) return integerOf(unscaled);
  if (!keepsText && unscaled > -SAFE_DECIMAL && unscaled < SAFE_DECIMAL && scale <= 22)
    return Number(unscaled) / 10 ** scale;
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, "0");
  const text = `${unscaled < 0n ? "-" : ""}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
  const isSafe =
    digits.replace(/^0+|0+$/g, "").length <= 15 && Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER;
  if (!isSafe) return text;
  return keepsText ? new WithText(Number(text), text) : Number(text);
}

/** A big-endian integer in two's complement. */
export function signedOf(bytes: Uint8Array): bigint {
  return BigInt.asIntN(8 * bytes.length, BigInt(`0x0${Buffer.from(bytes).toString("hex")}`));
}

/** The time that is `count` units after 1970. One that no Date can hold is an infinity. */
export function timeOf(count: number | bigint, unitsPerMs: number): Date | number {
  const whole = BigInt(count);
  const per = BigInt(unitsPerMs);
  // BigInt division rounds towards zero, and a time before 1970 must round down.
  const rest = Number(whole % per);
  const ms = Number(whole / per) - Number(rest < 0);
  const nanoseconds = (rest < 0 ? rest + unitsPerMs : rest) * (1e6 / unitsPerMs);
  return Math.abs(ms) <= MAX_TIME ? dateOf(ms, nanoseconds) : ms * Infinity;
}

/** Midnight in UTC, `days` after 1970. One that no Date can hold is an infinity. */
export function dayOf(days: number, keepsText: boolean): unknown {
  if (Math.abs(days) * DAY_MS > MAX_TIME) return days * Infinity;
  const date = new Date(days * DAY_MS);
  return keepsText ? new WithText(date, date.toISOString().split("T")[0]) : date;
}

/** The time that is `count` units after midnight, as text such as 09:30:00 or 09:30:00.250. */
export function timeOfDay(count: number | bigint, unitsPerMs: number): string {
  const nanoseconds = Number(count) * (1e6 / unitsPerMs);
  if (!(nanoseconds >= 0 && nanoseconds <= DAY_NS)) throw new Error("a time of day is outside the day");
  const seconds = Math.floor(nanoseconds / 1e9);
  const pair = (part: number): string => String(Math.floor(part)).padStart(2, "0");
  const fraction = String(1e9 + (nanoseconds % 1e9))
    .slice(1)
    .replace(/(000)+$/, "");
  return `${pair(seconds / 3600)}:${pair((seconds / 60) % 60)}:${pair(seconds % 60)}${fraction && `.${fraction}`}`;
}

export function uuidOf(bytes: Buffer): string {
  if (bytes.length !== 16) throw new Error("a UUID does not have 16 bytes");
  return bytes.toString("hex").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}
