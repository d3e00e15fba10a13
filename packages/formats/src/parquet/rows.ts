/** Builds rows from the vectors of their columns, with code that is generated for each shape. */
import {
  type Field,
  fieldPicker,
  InputError,
  Misfit,
  memberOf,
  memberPicker,
  type ScalarType,
  type Sink,
  setMember,
  takesNumbers,
} from "@inputformat/core";
import { declared, objectSource, WIDEST_LITERAL, WIDEST_LOOP } from "../cells/builder.ts";
import { compile, compileLoop, type Loop } from "../cells/loop.ts";
import { DELIVER, type Rows } from "../custom/block-unit.ts";
import type { Column } from "./schema.ts";
import type { Vector } from "./vector.ts";

/** What generated code reads. */
interface Source {
  vectors: Vector[];
  offset: number;
  /** Gives the field of this index from the value of its column, or throws a `Misfit`. */
  slowly(index: number, value: unknown): unknown;
}

interface Compiled {
  code: string;
  /** Adds the rows from `row` on to the sink, and stops at one whose fields throw. */
  addRows(
    source: Source,
    row: number,
    last: number,
    sink: Sink<number, unknown>,
    refuse: (thrown: unknown, row: number) => void,
  ): number;
  loop: Loop<Source> | undefined;
}

export interface RowBuilder {
  /** The column that is the likeliest key of a fold. */
  key: Column | undefined;
  /** `first` is the index of the batch in its row group. */
  rowsOf(vectors: Vector[], count: number, first: number): Rows<unknown> | unknown[];
}

/** For each type, the code that tests whether a value needs no conversion. */
const FITS: Partial<Record<ScalarType, string>> = {
  string: 'typeof found === "string"',
  bigint: 'typeof found === "bigint"',
  boolean: 'typeof found === "boolean"',
  date: "found instanceof Date",
  any: 'typeof found !== "object"',
};

/** The latest code of each format object, since its files mostly have one schema, and V8 has optimised that code. */
const latest = new WeakMap<object, Compiled>();

const isNumeric = ({ isFlat, leaves }: Column): boolean => isFlat && leaves[0].shortcut?.kind === "number";

type PlainRow = (vectors: Vector[], row: number, first: number) => unknown;

function plainRowOf(columns: Column[], fields: Field[] | undefined): PlainRow {
  const pick = fields && fieldPicker(fields);
  return (vectors, row, first) => {
    const record: Record<string, unknown> = {};
    for (const [at, { numbers, codes, values }] of vectors.entries()) {
      const hasNumber = isNumeric(columns[at]) && !Number.isNaN(numbers[row]);
      setMember(record, columns[at].name, hasNumber ? numbers[row] : values[codes[row]]);
    }
    return pick ? pick(record, first + row) : record;
  };
}

/** The reference for `rowBuilderFor`, which also serves where no code can be generated. */
export function plainRowBuilder(columns: Column[], fields: Field[] | undefined): RowBuilder {
  const plainRow = plainRowOf(columns, fields);
  return {
    key: undefined,
    rowsOf: (vectors, count, first) =>
      Array.from({ length: count }, (_, row) => plainRow(vectors, row, first)),
  };
}

export function rowBuilderFor(columns: Column[], fields: Field[] | undefined, format: object): RowBuilder {
  const isText = ({ isFlat, leaves }: Column): boolean => isFlat && leaves[0].shortcut?.kind === "text";
  const key = fields && columns.find(isText);
  const compiled =
    Math.max(columns.length, fields?.length ?? 0) <= WIDEST_LITERAL &&
    compileRows(columns, fields, key, format);
  if (!compiled) return plainRowBuilder(columns, fields);
  const { loop, addRows } = compiled;
  const plainRow = plainRowOf(columns, fields);
  const pick = memberPicker(fields ?? []);
  const rests = fields?.map(({ steps }) => steps.slice(1)) ?? [];
  const slowly: Source["slowly"] = (index, value) =>
    pick((fields as Field[])[index], rests[index].reduce(memberOf, value));
  const rowsOf = (vectors: Vector[], count: number, first: number): Rows<unknown> => ({
    [DELIVER](sink, offset, path) {
      const source = { vectors, offset, slowly };
      // The plain code words the error, and finds the row's other faults.
      const refuse = (thrown: unknown, row: number): void => {
        const error = thrown instanceof Misfit && plainRow(vectors, row, first);
        if (!(error instanceof InputError)) throw thrown;
        sink.bad(error.at({ path, offset }));
      };
      for (let row = 0; row < count; ) {
        const consumer = loop && sink.consumer;
        row = consumer
          ? loop(source, row, count, consumer, refuse)
          : addRows(source, row, count, sink, refuse);
      }
    },
  });
  return { key, rowsOf };
}

function compileRows(
  columns: Column[],
  fields: Field[] | undefined,
  key: Column | undefined,
  format: object,
): Compiled | undefined {
  const numbers = new Map(columns.map(({ name }, at) => [name, at]));
  const valueSource = (at: number, otherwise = (found: string): string => found): string => {
    const found = otherwise(`values${at}[codes${at}[row]]`);
    return isNumeric(columns[at]) ? `((number = numbers${at}[row]) === number ? number : ${found})` : found;
  };
  const fieldSource = (field: Field, index: number): string => {
    const { steps, type, isList, isOptional, parse } = field;
    const at = numbers.get(steps[0]);
    if (at === undefined) return `slowly(${index}, undefined)`;
    if (steps.length > 1 || isList || parse) return `slowly(${index}, ${valueSource(at)})`;
    // The plus tells V8 that the member is a number on every path, so that it needs no box.
    const call = `${type === "number" && !isOptional ? "+" : ""}slowly(${index}, found)`;
    const checked = (found: string): string =>
      `(found = ${found}, ${FITS[type] ?? "false"}${isOptional ? " || found === null" : ""} ? found : ${call})`;
    if (type === "integer" && isNumeric(columns[at]))
      return `(Number.isSafeInteger(number = numbers${at}[row]) ? number : ${checked(valueSource(at))})`;
    return takesNumbers(field) && type !== "integer" ? valueSource(at, checked) : checked(valueSource(at));
  };
  const value = objectSource(
    fields?.map((field, index) => [field.name, fieldSource(field, index)]) ??
      columns.map(({ name }, at) => [name, valueSource(at)]),
  );
  const vectors = columns.map(
    (_, at) => `{ numbers: numbers${at}, codes: codes${at}, values: values${at} } = vectors[${at}]`,
  );
  const setUp = `const ${["{ vectors, offset, slowly } = source", ...vectors]}; let number, found`;
  const keyAt = key ? columns.indexOf(key) : -1;
  const { declarations, literal } = declared(value);
  const code = `${keyAt} ${setUp} ${declarations} ${literal}`;
  if (latest.get(format)?.code === code) return latest.get(format);
  const addRows = compile<Compiled["addRows"]>(
    `function addRows(source, row, last, sink, refuse) {
      ${setUp};
      try {
        for (; row < last; row++) sink.record(offset, ${value.literalOf(value.members)});
      } catch (thrown) {
        refuse(thrown, row++);
      }
      return row;
    }`,
    {},
  );
  const loop =
    value.members.length > WIDEST_LOOP
      ? undefined
      : compileLoop<Source>(
          literal,
          {
            setUp: key ? `${setUp}; consumer.hints = vectors[${keyAt}].hints` : setUp,
            test: "true",
            each: `${key ? `consumer.hint = codes${keyAt}[row];` : ""} ${declarations}`,
            offset: "offset",
            stride: 1,
          },
          {},
        );
  if (!addRows) return undefined;
  latest.set(format, { code, addRows, loop });
  return latest.get(format);
}
