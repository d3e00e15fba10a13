/** Turns the local times of a zone into instants, by the rules that `Intl` has. */
import { checkOption } from "../base/options.ts";

export const DAY_MS = 86_400_000;
export const MAX_TIME = 8.64e15;
const MAX_KNOWN_DAYS = 2 ** 16;

/** Takes a local time as if it were in UTC. As in Temporal, one that happens twice is the earlier, and one in a gap is moved past it. */
export type Zone = (local: number) => number;

export function zoneOf(name: string): Zone {
  let format: Intl.DateTimeFormat | undefined;
  try {
    format = new Intl.DateTimeFormat("en-US", { timeZone: name, timeZoneName: "longOffset" });
  } catch {
    // The check below reports an unknown zone.
  }
  checkOption(
    "timeZone",
    name,
    typeof name === "string" && format !== undefined,
    'an IANA name, such as "Europe/Oslo"',
  );
  const offsetAt = (time: number): number => {
    const text = format?.format(Math.min(Math.max(time, -MAX_TIME), MAX_TIME)) ?? "";
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT(?:(\D)(\d+):(\d+)(?::(\d+))?)?$/.exec(text) ?? [];
    return (sign === "+" ? 1000 : -1000) * (3600 * Number(hours) + 60 * Number(minutes) + Number(seconds));
  };
  /** `Intl` is slow, so it is asked once for each day. */
  const known = new Map<number, number>();
  const offsetOfDay = (day: number): number => {
    if (known.size === MAX_KNOWN_DAYS) known.clear();
    if (!known.has(day)) known.set(day, offsetAt(day * DAY_MS));
    return known.get(day) as number;
  };
  return (local) => {
    const day = Math.floor(local / DAY_MS);
    const [before, after] = [offsetOfDay(day - 1), offsetOfDay(day + 2)];
    const isAfter =
      before !== after && offsetAt(local - before) !== before && offsetAt(local - after) === after;
    return local - (isAfter ? after : before);
  };
}
