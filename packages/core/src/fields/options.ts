/** The option `fields`: how it is written, the type of the values that it gives, and its checks. */
import { OptionError, quoted } from "../base/errors.ts";
import { checkGiven, checkNames, checkOption } from "../base/options.ts";
import { type Clock, clockOf } from "./dates.ts";
import type { Notation } from "./numbers.ts";

interface Scalars<Any> {
  string: string;
  number: number;
  bigint: bigint;
  boolean: boolean;
  date: Date;
  any: Any;
  integer: number;
  amount: number;
  percent: number;
  "unix-seconds": Date;
  "unix-ms": Date;
  "excel-date": Date;
}
export type ScalarType = keyof Scalars<unknown>;
type Spelt<Name extends string> = `${Name}${"" | "?"}${"" | "[]" | "[]?"}`;

/** `?` allows null, and `[]` makes a list. */
export type FieldType = Spelt<ScalarType>;

/** Where a field is: a CSV column's name or index, or in JSON and XML a dotted path or a list of steps. */
export type From = string | number | readonly (string | number)[];

/** A field in full. */
export interface FieldOptions {
  from?: From;
  /** Other values of `from`. The first that exists counts. */
  aliases?: readonly From[];
  type?: FieldType;
  /** Converts the field's text, in place of its type's own rules. With the type `any` it gets the value, which you may annotate. */
  parse?: ((text: string) => unknown) | CallableFunction;
}

/** The fields to read, by the names that they are to have. */
export type Fields = Readonly<Record<string, FieldType | FieldOptions>>;

type Shaped<Type, Any, Parsed> = Type extends `${infer Inner}?`
  ? Shaped<Inner, Any, Parsed> | null
  : Type extends `${infer Item}[]`
    ? Shaped<Item, Any, Parsed>[]
    : [Parsed] extends [never]
      ? Scalars<Any>[Type & ScalarType]
      : Parsed;

type ListType = `${string}[]${string}`;
type FieldValue<F, Any> = F extends string
  ? Shaped<F, Any, never>
  : Shaped<
      F extends { type: infer Type } ? Type : "any",
      Any,
      F extends { parse(text: never): infer Parsed } ? Parsed : never
    >;

/** The value of a record with these fields. `Any` is what the format gives for the type `any`, and `AnyItem` in a list. */
export type FieldsValue<F, Any = unknown, AnyItem = Any> = {
  -readonly [Name in keyof F]: FieldValue<
    F[Name],
    F[Name] extends ListType | { type: ListType } ? AnyItem : Any
  >;
} & {};

/** How a file writes the values of its `fields`. */
export interface SpellingOptions {
  /** The decimal mark. Default: `.`. */
  decimal?: string;
  /** What separates thousands. Default: nothing does. */
  thousands?: string;
  /** Whether the day or the month comes first in `03/02/2025`. Without it, such a date does not fit. */
  dateOrder?: "dmy" | "mdy";
  /** The IANA name of the zone of times that have no offset. Default: UTC. */
  timeZone?: string;
}

/** Marks, in its options, a field whose absence gives `ABSENT`, since something else may stand in for it. */
export const MAY_LACK: unique symbol = Symbol("may lack");

/** A field that has been checked. */
export interface Field {
  name: string;
  from: From;
  /** `from` as a path. */
  steps: string[];
  aliases: readonly From[];
  mayLack: boolean;
  type: ScalarType;
  isOptional: boolean;
  isList: boolean;
  hasOptionalItems: boolean;
  parse: ((value: never) => unknown) | undefined;
  notation: Notation;
  clock: Clock;
  /** The texts that stand for null even in quotes, if the format has the option `nullValue`. */
  nullTexts?: readonly string[];
  /** A sentence on what may have been meant, for a record that lacks the field. */
  ifMissing?: string;
  /** Set if a read is to learn whether any record has the field. */
  presence?: Presence;
}

/** Whether some record of the latest scan had a field, and whether some lacked it. */
export interface Presence {
  isFound: boolean;
  isLacking: boolean;
}

export const TYPE_NAMES: string[] =
  "string number integer bigint boolean date amount percent unix-seconds unix-ms excel-date any".split(" ");
export const FIELD_TYPE: RegExp = new RegExp(`^(${TYPE_NAMES.join("|")})(\\?)?(\\[\\](\\?)?)?$`);

function checkSpellingOptions({
  decimal,
  thousands,
  dateOrder,
  timeZone,
}: SpellingOptions): Pick<Field, "notation" | "clock"> {
  for (const [name, mark] of Object.entries({ decimal, thousands }))
    checkOption(
      name,
      mark,
      typeof mark === "string" && /^[^\d+\-eE]$/.test(mark),
      'one character, such as "," or "."',
    );
  if (thousands === (decimal ?? "."))
    throw new OptionError("`thousands` cannot be the decimal mark too. Set `decimal` to the file's.");
  checkOption("dateOrder", dateOrder, dateOrder === "dmy" || dateOrder === "mdy", '"dmy" or "mdy"');
  return {
    notation: { decimal: decimal ?? ".", thousands, isGiven: (decimal ?? thousands) !== undefined },
    clock: clockOf(dateOrder, timeZone),
  };
}

/** The checked `fields` of a format's options, if it has any. */
export function fieldsOf(options: SpellingOptions & { fields?: Fields }): Field[] | undefined {
  if (options.fields !== undefined) return checkFields(options.fields, options);
  checkSpellingOptions(options);
  return undefined;
}

export function checkFields(fields: Fields, spelling: SpellingOptions = {}): Field[] {
  const isObject = typeof fields === "object" && fields !== null && !(Symbol.iterator in fields);
  checkGiven("fields", fields, isObject, 'an object such as { city: "string", cents: "number" }');
  const shared = checkSpellingOptions(spelling);
  return Object.entries(fields).map(([name, given]) => {
    const options = optionsOfField(given);
    checkNames(options, ["from", "aliases", "type", "parse"]);
    const { from = name, aliases = [], parse, type = parse ? "string" : "any" } = options;
    const [, scalar, mark, list, listMark] = (typeof type === "string" && FIELD_TYPE.exec(type)) || [];
    if (!scalar)
      throw badField(name, `a type among ${TYPE_NAMES.join(", ")}, with ? or [] after it if wanted`);
    if (!isFrom(from)) throw badField(name, "a name, a path or an index from 0 for its from");
    if (!Array.isArray(aliases) || !aliases.every(isFrom))
      throw badField(name, "a list of names or paths for its aliases");
    if (parse !== undefined && typeof parse !== "function") throw badField(name, "a function for its parse");
    const steps = stepsOf(from);
    return {
      name,
      from,
      steps,
      aliases,
      mayLack: MAY_LACK in options,
      type: scalar as ScalarType,
      isOptional: Boolean(list ? listMark : mark),
      isList: Boolean(list),
      hasOptionalItems: Boolean(list && mark),
      parse: parse as Field["parse"],
      ...shared,
      ifMissing:
        typeof from === "string" && steps.length > 1
          ? `If the dots are part of one name, give its from as ${JSON.stringify([from])}`
          : undefined,
    };
  });
}

export function optionsOfField(given: FieldType | FieldOptions): FieldOptions {
  return typeof given === "object" && given !== null ? given : { type: (given ?? "") as "any" };
}

export function stepsOf(from: From): string[] {
  return typeof from === "string" ? from.split(".") : [from].flat().map(String);
}

function isFrom(from: unknown): boolean {
  return [from]
    .flat()
    .every((step) => typeof step === "string" || (Number.isSafeInteger(step) && Number(step) >= 0));
}

/** Whether a field takes a number that came with its type as it is. The others start from a number's own digits. */
export function takesNumbers({ type, parse }: Field): boolean {
  return type === "any" || (!parse && ["number", "integer", "amount", "percent"].includes(type));
}

export function badField(name: string, needs: string): OptionError {
  return new OptionError(`In \`fields\`, ${quoted(name)} needs ${needs}.`);
}
