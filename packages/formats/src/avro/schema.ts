/**
 * Makes the function that reads a value of an Avro schema. avsc is not used for this: it trusts the counts in
 * damaged data until the heap is full, refuses large longs, and builds instances of classes that it generates from the file.
 */
import { quoted, setMember } from "@inputformat/core";
import { distinctNames } from "../fields/outline.ts";
import type { OldCalendar } from "../shared/calendar.ts";
import {
  dayOf,
  decimalOf,
  MAX_SCALE,
  signedOf,
  timeOf,
  timeOfDay,
  UNITS_PER_MS,
  uuidOf,
} from "../shared/exact.ts";
import { INSTANCE_BYTES, MEMBER_BYTES, OBJECT_BYTES } from "../shared/room.ts";
import type { AvroInput } from "./input.ts";

export type Read = (input: AvroInput) => unknown;

export type Schema = string | Schema[] | Definition;

export interface Definition {
  type: Schema;
  name?: string;
  namespace?: string;
  fields?: { name: string; type: Schema }[];
  symbols?: string[];
  items?: Schema;
  values?: Schema;
  size?: number;
  logicalType?: string;
  precision?: number;
  scale?: number;
}

const PRIMITIVES = new Map<string, Read>([
  ["null", () => null],
  ["boolean", readBoolean],
  ["int", (input) => input.long()],
  ["long", (input) => input.long()],
  ["float", (input) => input.bytes.readFloatLE(input.pass(4))],
  ["double", (input) => input.bytes.readDoubleLE(input.pass(8))],
  ["bytes", (input) => input.copy(input.count())],
  ["string", (input) => input.string()],
]);

/** How the values of a file are to be read. */
interface Rules {
  /** A record at the top has only these fields, and its other strings are not decoded. */
  wanted?: Set<string>;
  /** Whether a field wants the text of decimals and days. */
  keepsText?: boolean;
  calendar?: OldCalendar;
}

export function readerOf(schema: Schema, rules: Rules = {}): Read {
  return new Compiler(rules).compile(schema, "", rules.wanted);
}

class Compiler {
  readonly #named = new Map<string, Read>();
  readonly #rules: Rules;

  constructor(rules: Rules) {
    this.#rules = rules;
  }

  compile(schema: Schema, namespace: string, wanted?: Set<string>): Read {
    if (typeof schema === "string")
      return (
        PRIMITIVES.get(schema) ??
        this.#named.get(fullName(schema, namespace)) ??
        this.#named.get(schema) ??
        fail(`its schema has no type ${quoted(schema)}`)
      );
    if (!Array.isArray(schema))
      return withLogicalType(schema, this.#definition(schema, namespace, wanted), this.#rules);
    const branches = schema.map((branch) => this.compile(branch, namespace));
    return (input) => (branches[input.count()] ?? fail("a union has no such branch"))(input);
  }

  #definition(schema: Definition, outer: string, wanted?: Set<string>): Read {
    const { type, fields = [], symbols = [], size = 0 } = schema;
    if (type === "array" || type === "map") {
      const item = this.compile((type === "map" ? schema.values : schema.items) as Schema, outer);
      return type === "map" ? mapOf(item) : arrayOf(item);
    }
    if (!["record", "error", "enum", "fixed"].includes(type as string)) return this.compile(type, outer);
    const name = fullName(String(schema.name), schema.namespace ?? outer);
    const members: Member[] = [];
    let read = recordOf(members);
    if (type === "enum") read = (input) => symbols[input.count()] ?? fail("an enum has no such symbol");
    if (type === "fixed") read = (input) => input.copy(size);
    // A record may hold itself, so it is named before its fields are compiled.
    this.#named.set(name, withLogicalType(schema, read, this.#rules));
    const ownNamespace = namespaceOf(name);
    const names = distinctNames(fields.map((field) => field.name));
    for (const [index, field] of fields.entries())
      members.push({ name: names[index], read: this.compile(field.type, ownNamespace) });
    if (!wanted) return read;
    const skipper = (index: number): Read =>
      fields[index].type === "string" ? (input) => input.pass(input.count()) : members[index].read;
    return recordOf(
      members.map((member, index) => (wanted.has(member.name as string) ? member : { read: skipper(index) })),
    );
  }
}

/** A member without a name is read and left out. */
interface Member {
  name?: string;
  read: Read;
}

function readBoolean(input: AvroInput): boolean {
  const byte = input.bytes[input.pass(1)];
  if (byte > 1) fail("a boolean is neither 0 nor 1");
  return byte === 1;
}

function recordOf(members: Member[]): Read {
  return (input) => {
    input.spend(OBJECT_BYTES + MEMBER_BYTES * members.length);
    const record: Record<string, unknown> = {};
    for (const { name, read } of members) {
      const value = read(input);
      if (name !== undefined) setMember(record, name, value);
    }
    return record;
  };
}

function arrayOf(item: Read): Read {
  return (input) => {
    input.spend(OBJECT_BYTES);
    const items: unknown[] = [];
    for (let left = input.itemCount(); left > 0; left = left - 1 || input.itemCount())
      items.push(item(input));
    return items;
  };
}

function mapOf(item: Read): Read {
  return (input) => {
    input.spend(OBJECT_BYTES);
    const map: Record<string, unknown> = {};
    for (let left = input.itemCount(); left > 0; left = left - 1 || input.itemCount())
      setMember(map, input.string(), item(input));
    return map;
  };
}

/** A logical type that is unknown, or on the wrong type, leaves the value as it is. */
function withLogicalType(schema: Definition, read: Read, rules: Rules): Read {
  const convert = converterOf(schema, rules);
  if (!convert) return read;
  return (input) => {
    input.spend(INSTANCE_BYTES);
    return convert(read(input) as never);
  };
}

function converterOf(
  { type, logicalType = "", scale = 0, size }: Definition,
  { keepsText = false, calendar }: Rules,
): ((stored: never) => unknown) | undefined {
  const [, kind, unit] = /^(time|timestamp|local-timestamp)-(millis|micros|nanos)$/.exec(logicalType) ?? [];
  const perMs = UNITS_PER_MS[unit];
  if (kind === "time" && (type === "int" || type === "long"))
    return (count: number) => timeOfDay(count, perMs);
  if (kind === "timestamp" && type === "long" && calendar)
    return (count: number) => timeOf(calendar.time(BigInt(count), perMs), perMs);
  if (kind && type === "long") return (count: number) => timeOf(count, perMs);
  if (logicalType === "date" && type === "int")
    return (days: number) => dayOf(calendar?.day(days) ?? days, keepsText);
  if (logicalType === "uuid" && type === "fixed" && size === 16) return uuidOf;
  const hasScale = Number.isInteger(scale) && scale >= 0 && scale <= MAX_SCALE;
  if (logicalType === "decimal" && (type === "bytes" || type === "fixed") && hasScale)
    return (bytes: Buffer) => decimalOf(signedOf(bytes), scale, keepsText);
  return undefined;
}

/** A name with the namespace that it has where it stands. */
export function fullName(name: string, namespace: string): string {
  return name.includes(".") || !namespace ? name : `${namespace}.${name}`;
}

export function namespaceOf(name: string): string {
  return name.replace(/\.?[^.]*$/, "");
}

function fail(why: string): never {
  throw new Error(why);
}
