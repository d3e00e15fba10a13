/** Finds the partition of each value: the path of its Hive folders, such as `day=2031-01-01/city=Oslo/`. */
import { inspect, types } from "node:util";
import { partitionFolder, quoted, setMember } from "@inputformat/core";
import { detach } from "../job/copy.ts";
import { JobError } from "../job/errors.ts";

export const MAX_PARTITIONS = 10_000;
/** The limit of most file systems on a name. */
const LONGEST_NAME = 255;

/** A folder, and those inside it by their values. Dates go by their times. */
interface Branch {
  path: string;
  byValue: Map<unknown, Branch>;
  byTime: Map<unknown, Branch>;
}

export class Partitioner {
  readonly #keys: readonly string[];
  readonly #root = branchAt("");
  readonly #paths = new Set<string>();
  /** The members of the latest value under the keys. */
  readonly #members: unknown[];
  /** For each key, whether any value has had it. */
  readonly isFound: boolean[];

  constructor(keys: readonly string[]) {
    this.#keys = keys;
    this.#members = keys.map(() => undefined);
    this.isFound = keys.map(() => false);
  }

  /** A copy of the value without the keys. `path` is then that of its partition. */
  strip(value: unknown): unknown {
    const [keys, members] = [this.#keys, this.#members];
    if (keys.length === 0) return value;
    const row = membersOf(value);
    const rest: Record<string, unknown> = {};
    for (let at = 0; at < keys.length; at++) members[at] = undefined;
    for (const name in row) {
      let at = keys.length - 1;
      while (at >= 0 && keys[at] !== name) at--;
      if (at >= 0) members[at] = row[name];
      else if (name === "__proto__") setMember(rest, name, row[name]);
      else rest[name] = row[name];
    }
    return rest;
  }

  get path(): string {
    let branch = this.#root;
    for (let at = 0; at < this.#keys.length; at++) {
      const member = this.#members[at];
      if (member !== undefined) this.isFound[at] = true;
      const isDate = typeof member === "object" && types.isDate(member);
      const known = isDate ? branch.byTime : branch.byValue;
      const id = !isDate ? member : "nanoseconds" in member ? member.toJSON() : member.getTime();
      let next = known.get(id);
      if (!next) {
        next = this.#branch(branch, at);
        known.set(typeof id === "string" ? detach(id) : id, next);
      }
      branch = next;
    }
    return branch.path;
  }

  #branch({ path: above }: Branch, at: number): Branch {
    const key = this.#keys[at];
    const name = partitionFolder(key, textOf(key, this.#members[at]));
    if (Buffer.byteLength(name) > LONGEST_NAME)
      throw new JobError(
        "OUTPUT",
        `The folder ${quoted(name)} would have a name of more than ${LONGEST_NAME} bytes. Give \`partitionBy\` a key with shorter values.`,
      );
    const path = detach(`${above}${name}/`);
    if (at === this.#keys.length - 1 && this.#paths.add(path).size > MAX_PARTITIONS)
      throw tooManyPartitions(this.#paths);
    return branchAt(path);
  }
}

function branchAt(path: string): Branch {
  return { path, byValue: new Map(), byTime: new Map() };
}

function membersOf(value: unknown): Record<string, unknown> {
  // This runs for each value, so a plain object is used as it is, without a copy.
  if (
    typeof value === "object" &&
    value !== null &&
    Object.getPrototypeOf(value) === Object.prototype &&
    !("toJSON" in value)
  )
    return value as Record<string, unknown>;
  const data = typeof Object(value).toJSON === "function" ? Object(value).toJSON() : value;
  if (types.isMap(data)) return Object.fromEntries(data);
  if (typeof data === "object" && data !== null && !(Symbol.iterator in data)) return { ...data };
  throw new JobError(
    "OUTPUT",
    `\`partitionBy\` needs values that are objects, and this one is ${inspect(value, { depth: 0, breakLength: Infinity, maxStringLength: 40 })}. Emit objects, or read with a header.`,
  );
}

function textOf(key: string, member: unknown): string | null {
  if (member === null || member === undefined) return null;
  if (types.isDate(member) && member.toJSON() !== null) return member.toJSON().replace("T00:00:00.000Z", "");
  const isText = typeof member === "string" && member.isWellFormed();
  if (isText || Number.isFinite(member) || typeof member === "boolean" || typeof member === "bigint")
    return String(member);
  throw new JobError(
    "OUTPUT",
    `A folder cannot be named after ${inspect(member, { depth: 0, breakLength: Infinity })}, which is at ${quoted(key, 200)}. Give \`partitionBy\` a key of text, numbers, booleans or dates.`,
  );
}

/** The error for too many partitions, which names the key with the most values. */
export function tooManyPartitions(paths: Iterable<string>): JobError {
  const all = [...paths].map((path) => path.split("/").slice(0, -1));
  const [most] = all[0]
    .map((_, at) => [...new Set(all.map((folders) => folders[at]))])
    .sort((a, b) => b.length - a.length);
  const cause = most.some((name) => /\dT\d\d%3A/.test(name))
    ? "It holds times, and each makes a folder of its own. Partition by the day."
    : "Partition by keys with fewer values, such as a day or a country, and not by an id.";
  return new JobError(
    "OUTPUT",
    `\`partitionBy\` would make more than ${MAX_PARTITIONS} folders. One key has ${most.length} values so far, as in ${most.slice(-2).join(" and ")}. ${cause}`,
  );
}
