// This file is only compiled. Each `@ts-expect-error` marks a line that must not compile.
import {
  CsvInputFormat,
  CsvOutputFormat,
  defineJob,
  type FoldKey,
  InputError,
  type Job,
  JsonInputFormat,
  type JsonValue,
  MultipleInputFormat,
  type ReadOptions,
  readRecords,
  runJob,
  streamJob,
  toObject,
  type XmlElement,
  XmlInputFormat,
} from "inputformat";

type IsAny<T> = 0 extends 1 & T ? true : false;
/** Compiles only if the value has this type, and not `any`. */
const is =
  <Wanted>() =>
  <Found extends Wanted>(value: Found & (IsAny<Found> extends true ? never : unknown)) =>
    value;
const format = new CsvInputFormat({ columns: ["city", "cents"] });

const sum = defineJob({
  format,
  map: ({ value }, emit) => emit(value.city, Number(value.cents)),
  reduce: (a, b) => a + b,
});
is<Map<FoldKey, number>>()((await runJob(sum, "a.csv")).results);
is<Map<FoldKey, number>>()((await runJob(() => sum, "a.csv")).results);
is<string[]>()((await runJob<string[]>(sum, "a.csv")).results);
(await runJob("sum.job.ts", "a.csv")).results.anything;
(await runJob(sum as unknown as Job, "a.csv")).results.anything;

const average = defineJob({
  format,
  map({ value }, emit) {
    emit(value.city, { sum: Number(value.cents), count: 1 });
  },
  reduce: (a, b) => ({ sum: a.sum + b.sum, count: a.count + b.count }),
  finish: (results) => [...results].map(([city, { sum, count }]) => ({ city, average: sum / count })),
});
is<{ city: FoldKey; average: number }[]>()((await runJob(average, "a.csv")).results);

defineJob({
  format,
  map({ value }, emit) {
    emit(value.city, { sum: Number(value.cents), count: 1 });
  },
  reduce: (a: { sum: number; count: number }, b) => ({ sum: a.sum + b.sum, count: a.count + b.count }),
  finish: (results) => [...results].map(([city, { sum, count }]) => ({ city, average: sum / count })),
});

const inPlace = defineJob({
  map({ value }, emit) {
    emit(0, [value]);
  },
  reduce(a, b) {
    a.push(...b);
    return a;
  },
});
(await runJob(inPlace, "a.txt")).results.get(0)?.join();

const joined = defineJob({
  map({ value }, emit) {
    emit(0, value);
    // @ts-expect-error The annotation says strings.
    emit(0, 1);
  },
  reduce: (a: string, b: string) => a + b,
});
is<Map<FoldKey, string>>()((await runJob(joined, "a.txt")).results);

defineJob({
  format,
  map({ value }, emit) {
    // @ts-expect-error A cell is a string, which + would join.
    emit(value.city, value.cents);
  },
  reduce: (a, b) => a + b,
});

const lengths = defineJob({ map: ({ value }, emit: (length: number) => void) => emit(value.length) });
is<number[]>()((await runJob(lengths, "a.txt")).results);
(await runJob({ map: ({ key }, emit) => emit(key) }, "a.txt")).results[0].anything;

export const titles = (page: XmlElement) =>
  toObject(page, { arrays: ["revision"] }).revision.map((revision) => revision.title);
export const links = (page: XmlElement): string[] =>
  toObject(page, { arrays: true }).link.map((link) => link["@href"]);
export const first = (page: XmlElement): string => toObject(page, { arrays: true }).title[0];

// @ts-expect-error The code is misspelt.
export const isMissing = (error: InputError) => error.code === "NOT_FUOND";
// @ts-expect-error There is no such code.
export const made = new InputError("MINE", "");
// @ts-expect-error This option is internal.
export const options: ReadOptions = { onSeam() {} };

const typed = new CsvInputFormat({
  fields: {
    city: "string",
    tip: "number?",
    day: { from: 0, parse: (text) => new Date(text.trim()) },
    raw: "any",
    size: { type: "any", parse: (cell: string | null) => cell?.length },
  },
});
for await (const { value } of readRecords(typed, "a.csv")) {
  is<{ city: string; tip: number | null; day: Date; raw: string }>()(value);
  // @ts-expect-error The tip may be null.
  value.tip.toFixed();
  // @ts-expect-error There is no such field.
  value.cents;
}
const events = new JsonInputFormat({
  fields: {
    id: { from: "a.b", type: "bigint" },
    labels: "string?[]?",
    extra: "any?",
    n: { type: "date?", parse: (text) => text.length },
  },
});
for await (const { value } of readRecords(events, "a.json"))
  is<{ id: bigint; labels: (string | null)[] | null; extra: JsonValue; n: number | null }>()(value);
for await (const { value } of readRecords(new XmlInputFormat({ fields: { on: "boolean[]" } }), "a.xml"))
  is<boolean[]>()(value.on);
for await (const { value } of readRecords(new XmlInputFormat({ tag: "a" }), "a.xml")) is<XmlElement>()(value);
for await (const { value } of readRecords(new JsonInputFormat<{ n: 1 }>({ select: "a" }), "a.json"))
  is<1>()(value.n);
// @ts-expect-error There is no such type.
new JsonInputFormat({ fields: { id: "int" } });

const wrapped = new CsvInputFormat({ fields: { cents: "number?" } })
  .map(({ cents }) => cents)
  .filter((cents) => cents !== null);
for await (const { value } of readRecords(wrapped, "a.csv")) is<number>()(value);
for await (const { value } of readRecords(
  new MultipleInputFormat({ "*.csv": wrapped, "*.xml": new XmlInputFormat() }),
  "a",
)) {
  is<number | XmlElement>()(value);
  // @ts-expect-error
  is<number>()(value);
}
defineJob({
  url: import.meta.url,
  output: new CsvOutputFormat(),
  map: (_, emit) => emit(null, 1),
  reduce: (a, b) => a + b,
});

for await (const { value } of streamJob(sum, "a.csv")) is<number>()(value);
for await (const name of streamJob<string>("job.ts", "a.csv")) is<string>()(name);
// @ts-expect-error: with `outFormat` it yields bytes, and not the fold's pairs
for await (const { value } of streamJob(sum, "a.csv", { outFormat: "csv" })) console.log(value);
export const outputOf = <T>(job: string): AsyncGenerator<T, void> => streamJob<T>(job, "a.csv");
export const names: AsyncIterable<string> = streamJob("job.ts", "a.csv");
