/**
 * Gives a built-in format what its scanner knows nothing of: a file's partitions, and aliases that differ from record to record. It reads
 * with a sibling of the format, in which such fields may be absent, and fills them in. A split that needs neither is read by the format itself.
 */
import { ABSENT, convert, Misfit, setMember } from "../fields/convert.ts";
import {
  type Field,
  type FieldOptions,
  type Fields,
  fieldsOf,
  MAY_LACK,
  optionsOfField,
  type SpellingOptions,
} from "../fields/options.ts";
import { contextOf, withContext } from "../read/context.ts";
import type { ReadOptions } from "../read/options.ts";
import type { RecordReader } from "../read/record-reader.ts";
import type { FileSplit } from "../read/split.ts";
import { addPartitions, partitionFor } from "./field-steps.ts";
import { steppedReader } from "./steps.ts";

type Open = (split: FileSplit, options: ReadOptions) => RecordReader<unknown, unknown>;

/** How a format that has `fields` is made again. */
export interface Remaking {
  /** Makes the same format with these options in place of its own. */
  remake(options: { fields: Fields; partitions: undefined }): { createRecordReader: Open };
  /** Whether it is a table, which settles a field's aliases from its header. */
  isTable: boolean;
}

export class FieldAdapter {
  readonly #given: Fields | undefined;
  readonly #fields: Field[];
  readonly #addsPartitions: boolean;
  readonly #remaking: Remaking | undefined;
  readonly #hasOpenAliases: boolean;
  /** The siblings, by which fields may be absent in them. */
  readonly #siblings = new Map<string, Open>();

  constructor(options: SpellingOptions & { fields?: Fields; partitions?: boolean }, remaking?: Remaking) {
    this.#given = options.fields;
    this.#fields = (remaking && fieldsOf(options)) ?? [];
    this.#addsPartitions = options.partitions === true;
    this.#remaking = remaking;
    this.#hasOpenAliases = !remaking?.isTable && this.#fields.some(({ aliases }) => aliases.length > 0);
  }

  wants({ partitions }: FileSplit): boolean {
    if (this.#hasOpenAliases) return true;
    return (
      partitions !== undefined &&
      (this.#addsPartitions || this.#fields.some((field) => partitionFor(field, partitions) !== undefined))
    );
  }

  /** `plainly` is the format's own reader. */
  open(
    { partitions, ...split }: FileSplit,
    given: ReadOptions,
    plainly: Open,
  ): RecordReader<unknown, unknown> {
    const fields = this.#fields;
    const defaults = fields.map((field) => partitionFor(field, partitions));
    const sources = fields.map((field, index) => this.#sourcesOf(field, defaults[index] !== undefined));
    const isLoose = sources.some((names) => names.length > 0);
    const added = this.#addsPartitions ? partitions : undefined;
    const apply = (value: Record<string, unknown>): unknown => {
      const record = isLoose ? filledIn(value, fields, sources, defaults) : value;
      return added ? addPartitions(record, added) : record;
    };
    const { onColumns } = given;
    const options = withContext({ ...given }, contextOf(given));
    if (onColumns)
      options.onColumns = (names, path, typeOf) =>
        onColumns([...new Set([...names, ...Object.keys(added ?? {})])], path, (name) => {
          const isPartition = partitions !== undefined && Object.hasOwn(partitions, name);
          return typeOf?.(name) ?? (isPartition ? "string?" : undefined);
        });
    const open = isLoose ? this.#siblingFor(sources) : plainly;
    return steppedReader((inner) => open(split, inner), { name: "withFields", apply }, options);
  }

  /** The names under which a sibling gives a field, if that may be absent. */
  #sourcesOf({ name, aliases }: Field, isPartition: boolean): string[] {
    if (!this.#remaking?.isTable && aliases.length > 0)
      return [name, ...aliases.map((_, at) => `${name}\0${at}`)];
    return isPartition ? [name] : [];
  }

  #siblingFor(sources: string[][]): Open {
    const key = String(sources.map(({ length }) => length));
    if (!this.#siblings.has(key)) {
      const entries = this.#fields.flatMap(({ name, from, aliases }, index): [string, FieldOptions][] => {
        const own = optionsOfField((this.#given as Fields)[name]);
        if (sources[index].length === 0) return [[name, own]];
        const loose = { ...own, [MAY_LACK]: true, aliases: sources[index].length > 1 ? [] : aliases };
        return sources[index].map((source, at) => [source, { ...loose, from: [from, ...aliases][at] }]);
      });
      const sibling = (this.#remaking as Remaking).remake({
        fields: Object.fromEntries(entries),
        partitions: undefined,
      });
      this.#siblings.set(key, (split, options) => sibling.createRecordReader(split, options));
    }
    return this.#siblings.get(key) as Open;
  }
}

function filledIn(
  value: Record<string, unknown>,
  fields: Field[],
  sources: string[][],
  defaults: unknown[],
): object {
  const record: Record<string, unknown> = {};
  let misfit: Misfit | undefined;
  for (const [index, field] of fields.entries()) {
    let found = value[field.name];
    for (const source of sources[index]) if (found === ABSENT) found = value[source];
    try {
      setMember(record, field.name, found === ABSENT ? convert(field, defaults[index]) : found);
    } catch (thrown) {
      if (!(thrown instanceof Misfit)) throw thrown;
      misfit?.issues.push(...thrown.issues);
      misfit ??= thrown;
    }
  }
  if (misfit) throw misfit;
  return record;
}
