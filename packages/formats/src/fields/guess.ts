/** Takes records one by one, and proposes the `fields` that fit all of them. It keeps evidence, and no record. */
import {
  columnNamed,
  type FieldOptions,
  type Fields,
  type FieldType,
  type Notation,
  quoted,
  type SpellingOptions,
} from "@inputformat/core";
import { type Leaf, pathOf } from "../shared/describer.ts";
import { assumptionsOf, type Named, nullWordsOf } from "./assumptions.ts";
import { Evidence, KIND } from "./evidence.ts";
import {
  hasGroups,
  hasOnlyNumbers,
  marksOf,
  type Verdict,
  verdictOn,
  verdictOnWritten,
  writingOf,
} from "./verdict.ts";

/** These two bound the memory, and keep the list within the 128 KiB that one argument of a command may have. */
const MAX_FIELDS = 1000;
const MAX_PATH_BYTES = 40_000;
/** An inner object with more keys than this is keyed by data, such as ids, and stays one field. */
const MAX_MEMBERS = 100;

export interface FieldGuess {
  name: string;
  from: Leaf["from"];
  aliases: string[];
  type: FieldType;
  /** A few distinct values. */
  examples: unknown[];
}

interface Proposal {
  fields: FieldGuess[];
  /** The options that these types need. */
  options: SpellingOptions;
  /** What the values leave in doubt, and what the fields leave out. */
  assumed: string[];
}

/** The options with which the records were read. */
interface Reading extends SpellingOptions {
  delimiter?: string;
}

/** One place in the records, and all that stood there. */
interface Column {
  name: string | undefined;
  from: Leaf["from"];
  /** The names that it has in other files, where those differ in more than case. */
  aliases: string[];
  /** The keys that lead to it, if it is a member of another. */
  steps: string[];
  evidence: Evidence;
  /** How many records have it. */
  count: number;
  isField: boolean;
  isTyped: boolean;
  hasList: boolean;
  hasSingle: boolean;
  /** The columns inside it, or `undefined` once they have become too many. */
  members: Map<string | number, Column> | undefined;
}

export class FieldGuesser {
  readonly #top = new Map<string | number, Column>();
  readonly #delimiter: string | undefined;
  readonly #notation: Notation | undefined;
  readonly #dateOrder: SpellingOptions["dateOrder"];
  /** The headers so far. */
  readonly #headers: Set<string>[] = [];
  #records = 0;
  #room = { fields: MAX_FIELDS, bytes: MAX_PATH_BYTES };
  #firstLeftOut: string | undefined;
  /** The names that every header had. */
  #everywhere: Set<Leaf["from"]> | undefined;

  constructor({ delimiter, decimal, thousands, dateOrder }: Reading = {}) {
    this.#dateOrder = dateOrder;
    this.#delimiter = delimiter;
    this.#notation = (decimal ?? thousands) ? { decimal: decimal ?? ".", thousands } : undefined;
  }

  /** Takes the names of a file's columns. They keep this order, whereas an object puts names such as `2026` first. */
  addHeader(names: string[]): void {
    const header = new Set(names);
    this.#headers.push(header);
    for (const from of names) {
      if (this.#top.has(from)) continue;
      const renamed = this.#renamedTo(from);
      if (renamed) this.#top.set(from, renamed);
      else this.#open({ from, values: [] }, from, undefined);
      if (renamed && columnNamed(from, [String(renamed.from)]) === undefined) renamed.aliases.push(from);
    }
    const own = names.map((name) => this.#top.get(name)?.from ?? name);
    this.#everywhere = new Set(own.filter((name) => this.#everywhere?.has(name) ?? true));
  }

  /** The column of another file whose name has the same letters and digits, as `Country/Region` has those of `country_region`. */
  #renamedTo(name: string): Column | undefined {
    const plain = (text: unknown): string =>
      String(text)
        .toLowerCase()
        .replace(/[\s_/.-]/g, "");
    if (this.#headers.length < 2 || plain(name) === "") return undefined;
    const alike = [...this.#top].filter(([other]) => plain(other) === plain(name));
    const isApart = alike.every(
      ([other]) => !this.#headers.some((header) => header.has(name) && header.has(String(other))),
    );
    return isApart && new Set(alike.map(([, column]) => column)).size === 1 ? alike[0][1] : undefined;
  }

  /** Gives the number of leaves that it took. */
  add(record: Leaf[]): number {
    this.#records++;
    return this.#addAll(record, this.#top, undefined);
  }

  /** The null words that would give a column a type, and what is assumed about each. */
  nullWords(): { words: string[]; assumed: string[] } {
    return nullWordsOf(this.#fields().map(named));
  }

  /**
   * JSON's numbers come here already rounded. This gives the `fields` that read the fractions as they are
   * written, and the function that takes each record of such a read.
   */
  secondLook(): { fields: Fields; add(record: Record<number, string | string[] | null>): void } | undefined {
    const floats = this.#fields().filter(
      (column) => column.evidence.has(KIND.typedFloat) && !isMixed(column) && hasOnlyNumbers(column.evidence),
    );
    if (floats.length === 0) return undefined;
    const fields = floats.map(({ from, hasList }) => ({ from, type: hasList ? "string?[]?" : "string?" }));
    return {
      fields: Object.fromEntries(fields.entries()) as Fields,
      add(record) {
        for (const [index, { evidence }] of floats.entries()) {
          const found = record[index];
          for (const text of Array.isArray(found) ? found : [found]) if (text) evidence.addWritten(text);
        }
      },
    };
  }

  /** Unless `isWhole`, every type gets `?`, since the rest of the input may lack any value. */
  propose(isWhole: boolean): Proposal {
    const columns = this.#fields();
    const texts = columns.filter(({ isTyped }) => !isTyped).map(({ evidence }) => evidence);
    const marks = marksOf(texts, this.#delimiter, this.#notation !== undefined);
    const writing = writingOf(
      columns.map(({ evidence }) => evidence),
      marks,
      this.#dateOrder,
    );
    const verdicts = columns.map((column): Verdict => {
      if (isMixed(column)) return { type: "any" };
      const plain = verdictOn(column.evidence, column.isTyped, marks);
      return (plain.type === "string" && verdictOnWritten(column.evidence, column.isTyped, writing)) || plain;
    });
    const names = new Set<string>();
    const fields = columns.map((column, index) => {
      let name = nameOf(column);
      while (names.has(name)) name += "_";
      names.add(name);
      const type = this.#spelt(column, verdicts[index], isWhole) as FieldType;
      return {
        name,
        from: column.from,
        aliases: column.aliases,
        type,
        examples: examplesOf(column.evidence, verdicts[index]),
      };
    });
    const isGrouped = columns.some(
      ({ evidence }, index) =>
        (verdicts[index].type === "number" && hasGroups(evidence, marks)) ||
        /amount|percent/.test(verdicts[index].type),
    );
    const assumed = assumptionsOf(columns.map(named), verdicts);
    if (this.#firstLeftOut !== undefined)
      assumed.push(
        `There are too many fields to list, so those after the first ${fields.length} are left out, from ${quoted(this.#firstLeftOut)} on. To get them all, read without \`fields\`.`,
      );
    const needsOrder = columns.some(
      ({ evidence }, index) =>
        verdicts[index].type === "date" && evidence.has(KIND.text) && !evidence.spellings.fits("date"),
    );
    const options = {
      ...(marks.decimal === "," && { decimal: ",", ...(isGrouped && { thousands: "." }) }),
      ...(writing.style === "point" && { thousands: "," }),
      ...(needsOrder && { dateOrder: writing.order }),
    };
    return { fields, options, assumed };
  }

  #addAll(leaves: Leaf[], columns: Map<string | number, Column>, parent: Column | undefined): number {
    let taken = leaves.length;
    for (const leaf of leaves) {
      const { from, values } = leaf;
      const key = typeof from === "object" ? `\0${from.join("\0")}` : from;
      const column = columns.get(key) ?? this.#open(leaf, key, parent);
      if (!column) continue;
      column.count++;
      column.isField ||= !leaf.isIncidental;
      if (leaf.isList) column.hasList = true;
      else column.hasSingle ||= values[0] !== null;
      for (const value of values) column.evidence.add(value);
      if (leaf.members && column.members) taken += this.#addAll(leaf.members, column.members, column);
    }
    return taken;
  }

  /** Gives `undefined` if there is no room for another column. */
  #open(leaf: Leaf, key: string | number, parent: Column | undefined): Column | undefined {
    const siblings = parent ? parent.members : this.#top;
    if (!siblings) return undefined;
    if (parent?.steps.length && siblings.size === MAX_MEMBERS) {
      for (const inner of everyColumn(siblings)) this.#takeRoom(inner.from, -1);
      parent.members = undefined;
      parent.isField = true;
      return undefined;
    }
    const steps = parent ? [...parent.steps, String(leaf.from)] : [];
    const from = parent ? pathOf(steps) : leaf.from;
    if (this.#room.fields === 0 || this.#room.bytes <= 0) {
      this.#firstLeftOut ??= nameOf({ name: leaf.name, from });
      return undefined;
    }
    this.#takeRoom(from, 1);
    const column: Column = {
      name: leaf.name,
      from: structuredClone(from),
      aliases: [],
      steps,
      evidence: new Evidence(this.#notation),
      count: 0,
      isField: false,
      isTyped: leaf.isTyped ?? false,
      hasList: false,
      hasSingle: false,
      members: new Map(),
    };
    siblings.set(key, column);
    return column;
  }

  #takeRoom(from: Leaf["from"], count: number): void {
    this.#room.fields -= count;
    this.#room.bytes -= count * Buffer.byteLength(JSON.stringify(from));
  }

  #fields(): Column[] {
    const all = everyColumn(this.#top);
    // A key such as "0" would find the items of a list too, so what is a list at times stays one field.
    const lists = all.filter(({ steps, hasList }) => steps.length > 0 && hasList);
    const inLists = new Set(lists.flatMap(({ members = new Map() }) => everyColumn(members)));
    return all.filter((column) => column.isField && !inLists.has(column));
  }

  #spelt(column: Column, { type }: Verdict, isWhole: boolean): string {
    const { evidence, from, count, hasList, isTyped } = column;
    const hasEmpty = evidence.has(KIND.null | KIND.blank);
    const hasGaps = type === "string" ? evidence.has(KIND.null) : hasEmpty;
    const isInEveryHeader = typeof from === "number" || (this.#everywhere?.has(from) ?? true);
    const mayLack = !isWhole || count < this.#records || !isInEveryHeader;
    if (!hasList || isMixed(column)) return type + (hasGaps || mayLack ? "?" : "");
    return `${type}${hasEmpty ? "?" : ""}[]${mayLack || (isTyped && hasGaps) ? "?" : ""}`;
  }
}

/** The guesses as the members of `fields`. An object would not keep their order. */
export function fieldEntries(guesses: FieldGuess[]): [name: string, field: FieldType | FieldOptions][] {
  return guesses.map(({ name, from, aliases, type }) => [
    name,
    aliases.length > 0
      ? { ...(from !== name && { from }), aliases, type }
      : from === name
        ? type
        : { from, type },
  ]);
}

function everyColumn(columns: Map<unknown, Column>): Column[] {
  return [...new Set(columns.values())].flatMap((column) => [
    column,
    ...(column.members ? everyColumn(column.members) : []),
  ]);
}

/** In JSON, a value that is a list only at times fits no list. */
function isMixed({ isTyped, hasList, hasSingle }: Column): boolean {
  return isTyped && hasList && hasSingle;
}

function named(column: Column): Named {
  return { name: nameOf(column), evidence: column.evidence };
}

function nameOf({ name, from }: Pick<Column, "name" | "from">): string {
  return name ?? (typeof from === "number" ? `column_${from + 1}` : [from].flat().join(".") || "value");
}

/** A string's examples include the value that made it one, which may stand far down. */
function examplesOf(evidence: Evidence, { type, doubt }: Verdict): unknown[] {
  const { examples } = evidence;
  const cause = type === "string" ? evidence.firstOf(doubt?.kinds ?? KIND.text | KIND.nullWord) : undefined;
  return cause === undefined || examples.includes(cause) ? examples : [...examples.slice(0, 2), cause];
}
