/** What a file's schema says of the paths in its records, and so of the fields that the file has. */
import {
  columnNamed,
  type Field,
  type FileNotice,
  missingColumns,
  stepsOf,
  unknownColumns,
} from "@inputformat/core";

/** What a value may have inside it. It is worked out step by step, since a schema may hold itself. */
export interface Outline {
  /** The members that the schema names. */
  names: string[];
  /** Gives `undefined` if no value can have this member. */
  member(step: string): Outline | undefined;
}

export const SCALAR: Outline = { names: [], member: () => undefined };
/** A value such as JSON, of which the schema says nothing. */
export const ANYTHING: Outline = { names: [], member: () => ANYTHING };

export function groupOutline(names: string[], memberAt: (index: number) => Outline): Outline {
  return { names, member: (step) => (names.includes(step) ? memberAt(names.indexOf(step)) : undefined) };
}

export function listOutline(item: () => Outline): Outline {
  return { names: [], member: (step) => (/^\d+$/.test(step) ? item() : undefined) };
}

export function mapOutline(item: () => Outline): Outline {
  return { names: [], member: item };
}

export function unionOutline(branches: Outline[]): Outline {
  return {
    names: [...new Set(branches.flatMap(({ names }) => names))],
    member(step) {
      const found = branches.flatMap((branch) => branch.member(step) ?? []);
      return found.length > 1 ? unionOutline(found) : found[0];
    },
  };
}

/** Renames repeated names: the second `id` is `id_2`, or has the next number that is free. */
export function distinctNames(names: string[]): string[] {
  const taken = new Set(names);
  const lastNumbers = new Map<string, number>();
  return names.map((name) => {
    let number = lastNumbers.get(name);
    let distinct = name;
    while (number !== undefined && taken.has(distinct)) distinct = `${name}_${++number}`;
    lastNumbers.set(name, number ?? 1);
    taken.add(distinct);
    return distinct;
  });
}

/** A field that a file lacks: its path as far as the step that fails, and the paths that exist in place of that. */
interface Lack {
  field: Field;
  column: string;
  others: string[];
}

/**
 * The fields for a file, each with the steps to the first of its `from` and its aliases that exists. One that is a column's name stands
 * for that column, dots and all. A field that the file lacks is an error or, if it is optional, is named in the notice.
 */
export function bindFields(given: Field[], record: Outline): { fields: Field[]; notices: FileNotice[] } {
  const lacks: Lack[] = [];
  const fields = given.map((field) => {
    let first: Omit<Lack, "field"> | undefined;
    for (const from of [field.from, ...field.aliases]) {
      const column = typeof from === "string" && columnNamed(from, record.names);
      const found = follow(column ? [column] : stepsOf(from), record);
      if (Array.isArray(found)) return { ...field, ifMissing: undefined, steps: found };
      first ??= found;
    }
    if (!field.mayLack) lacks.push({ ...(first as Lack), field });
    return { ...field, ifMissing: undefined };
  });
  const required = lacks.filter(({ field }) => !field.isOptional);
  if (required.length === 0) return { fields, notices: missingColumns(lacks) };
  const nearby = required.flatMap(({ others }) => others);
  const names = [...new Set([...nearby, ...record.names])];
  throw unknownColumns(
    "fields",
    required.map(({ column }) => column),
    names,
    names.length,
  );
}

/** The steps as the schema spells them, or else what is lacking. */
function follow(steps: string[], record: Outline): string[] | Omit<Lack, "field"> {
  const taken: string[] = [];
  let outline = record;
  for (const given of steps) {
    const step = outline.member(given) ? given : (columnNamed(given, outline.names) ?? given);
    const member = outline.member(step);
    const pathTo = (name: string): string => [...taken, name].join(".");
    if (!member) return { column: pathTo(step), others: outline.names.map(pathTo) };
    taken.push(step);
    outline = member;
  }
  return taken;
}
