/** Works out how to read a file from a sample of it. */
import { Readable } from "node:stream";
import { LineCounter, withStream } from "@inputformat/core";
import {
  type FieldGuess,
  type FileSample,
  type FormatEntry,
  guessFields,
  type Inspection,
  type Leaf,
} from "@inputformat/formats/list";
import { type Fields, InputError, type InputFormat, type ReadOptions } from "@inputformat/inputformat";

const MAX_RECORDS = 5000;
/** These errors only show that the sample ends before the file does. */
const CUT_OFF = ["TRUNCATED", "UNCLOSED_QUOTE"];
/** The errors and notices whose first remedy is likely enough to be followed. */
const FOLLOWED = [
  "TITLE_ROW",
  "NO_HEADER",
  "SHORT_HEADER",
  "AMBIGUOUS_QUOTE",
  "TEXT_AFTER_QUOTE",
  "INVALID_JSON",
  "FIELD_COUNT",
  "UNITS_ROW",
  "TOTAL_ROW",
];

const NOT_TEXT =
  "The file has NUL bytes, so it is probably binary, and in none of the built-in formats. If it is UTF-16 text, set `encoding`.";

type Options = Record<string, unknown>;
type Finding = { code: string; reason: string; offset?: number; distance?: number };

export interface Description extends Inspection {
  fields: FieldGuess[] | undefined;
  /** The values of the sample's records, with `fields` if there are any. */
  records: unknown[];
  isWhole: boolean;
  /** What was found in the sample, and the options were changed for. */
  assumed: string[];
  /** What is still wrong with it. */
  problems: string[];
}

/** Reads the sample, and follows the remedies of its errors until none is left. The user's `given` options always win. */
export async function describeSample(
  entry: FormatEntry,
  sample: FileSample,
  given: Options,
): Promise<Description> {
  const { describer } = entry;
  const assumed: string[] = [];
  const { fields: givenFields, ...start } = given;
  let options = start;
  let inspection: Inspection = { options: {}, facts: {} };
  const read = (more: Options = {}): ReturnType<typeof readSample> =>
    readSample(entry.create({ ...inspection.options, ...options, ...more, encoding: "utf-8" }), sample);
  while (true) {
    let findings: Finding[];
    try {
      inspection = (await describer?.inspect(sample, options as never)) ?? inspection;
      const found = await read();
      // A few rows of another width are faults, and many are how the file is written.
      const isRagged =
        found.findings.filter(({ code }) => code === "FIELD_COUNT").length * 4 > found.values.length + 4;
      findings = found.findings.filter(({ code }) => code !== "FIELD_COUNT" || isRagged);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      findings = [error];
    }
    const next = findings.find(
      (finding) =>
        Object.keys(remedyOf(finding)).some((name) => !(name in options)) &&
        (sample.isWhole || finding.code !== "TOTAL_ROW"),
    );
    if (!next) break;
    options = { ...options, ...remedyOf(next), ...start };
    const set = Object.entries(remedyOf(next)).map(
      ([name, value]) => `\`${name}: ${JSON.stringify(value)}\``,
    );
    assumed.push(
      `${next.reason.replace(/(, and (was|would)|\. (If|To|Fix)) .*$/s, "")}. Read with ${set.join(" and ")}.`,
    );
  }

  const leavesOf = (values: unknown[]): Leaf[][] =>
    values.map((value) => describer?.leavesOf(value as never) ?? []);
  options = {
    ...inspection.options,
    ...describer?.optionsFor?.(leavesOf((await read()).values)),
    ...options,
  };
  const plain = await read();
  const isWhole = sample.isWhole && plain.values.length < MAX_RECORDS;
  const fields =
    describer && guessFields(leavesOf(plain.values), isWhole, options.decimal as string | undefined);
  const wanted = givenFields ?? (fields?.length && !options.columns ? fieldsOption(fields) : undefined);
  const { values, findings } = wanted ? await read({ fields: wanted }) : plain;
  const lineAt = (offset: number): number =>
    new LineCounter().add(Buffer.from(sample.text).subarray(0, offset)).line;
  const problems = findings
    .filter(({ code }) => sample.isWhole || code !== "TOTAL_ROW")
    .filter(({ code }, index, all) => all.findIndex((other) => other.code === code) === index)
    .map(({ reason, offset = 0, distance = 0 }) =>
      offset + distance > 0 ? `Line ${lineAt(offset + distance)}: ${reason}` : reason,
    );
  if (entry.name === "text" && sample.text.includes("\0")) problems.unshift(NOT_TEXT);
  return {
    ...inspection,
    options,
    fields,
    records: values,
    isWhole,
    assumed,
    problems,
  };
}

/** The guesses as the constructor takes them. */
export function fieldsOption(guesses: FieldGuess[]): Fields {
  return Object.fromEntries(
    guesses.map(({ name, from, type }) => [name, from === name ? type : { from, type }]),
  ) as Fields;
}

/** The options in the first sentence of a message that sets any. */
function remedyOf({ code, reason }: Finding): Options {
  const [sentence = ""] =
    (FOLLOWED.includes(code) && /set `\w+: [^`]+`( and `\w+: [^`]+`)?/.exec(reason)) || [];
  return Object.fromEntries(
    [...sentence.matchAll(/`(\w+): ([^`]+)`/g)].map(([, name, value]) => [name, JSON.parse(value)]),
  );
}

async function readSample(
  format: InputFormat,
  { path, text, isWhole }: FileSample,
): Promise<{ values: unknown[]; findings: Finding[] }> {
  const streams = withStream(Readable.from([Buffer.from(text)]));
  const findings: Finding[] = [];
  const options: ReadOptions = {
    fs: { ...streams, open: () => streams.open("-") },
    onBadRecord: (error) => findings.push(error),
    onNotice: ({ code, message }) => findings.push({ code, reason: message.replace(/^.*?: (?=[A-Z])/, "") }),
  };
  const values = await readValues(
    format,
    { path, start: 0, length: 0, hosts: [], isStream: true },
    options,
    (error) => {
      if (isWhole || !CUT_OFF.includes(error.code)) findings.push(error);
    },
  );
  return { values, findings };
}

/** The first values of a split. What ends the read goes to `onDamage`. */
export async function readValues(
  format: InputFormat,
  split: object,
  options: ReadOptions,
  onDamage: (error: InputError) => unknown,
  most: number = MAX_RECORDS,
): Promise<unknown[]> {
  const values: unknown[] = [];
  try {
    for await (const { value } of format.createRecordReader(split as never, options)) {
      values.push(value);
      if (values.length === most) break;
    }
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    onDamage(error);
  }
  return values;
}
