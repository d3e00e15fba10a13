/** Works out how to read an input. It prints nothing, and names options as the library does. */
import {
  append,
  countOf,
  describePlace,
  type FileStatus,
  type FileSystem,
  InputError,
  publicPath,
  quoted,
  totalLength,
} from "@inputformat/core";
import { type FieldGuess, FieldGuesser, fieldEntries } from "@inputformat/formats/guess";
import type { FormatEntry, Inspection } from "@inputformat/formats/list";
import { EncodingCheck } from "./encoding-guess.ts";
import { MAX_FILES, type Place, placesIn, topOf, WHOLE_BYTES } from "./places.ts";
import { type Options, remediesFor } from "./remedies.ts";
import { FALLBACK_ENCODING, type Sampled } from "./sample.ts";
import { type Finding, type Survey, survey } from "./survey.ts";

/** The options are first tried on this much of the first file, where a wrong one costs little. */
export const TOP_BYTES: number = 2 ** 20;
const FIRST_RECORDS = 10;
const NOT_TEXT =
  "The file has NUL bytes, so it is probably binary, and in none of the formats that are known. If it is UTF-16 text, set `encoding`.";

/** What is to be described. */
export interface Subject {
  entry: FormatEntry;
  /** The files that are not empty, or else one that is. */
  files: FileStatus[];
  fs: FileSystem | undefined;
  /** The top of the first file, if it is text. */
  sample: Sampled | undefined;
  /** The user's options, which always win. */
  given: Options;
  signal?: AbortSignal;
}

export interface Findings extends Pick<Inspection, "options" | "facts" | "choices"> {
  fields: FieldGuess[] | undefined;
  /** The first values, as these options and fields give them. */
  records: unknown[];
  /** Whether damage follows those, so that a read must stop there. */
  isCutShort: boolean;
  hasBadRecords: boolean;
  /** How many records were looked at, and in how many files and places, unless that was all of the input. */
  seen: { records: number; sample?: { files: number; places: number } };
  /** Each list of column names, with the files that have it. The first file's comes first. */
  headers: { names: string[]; paths: string[] }[];
  /** The guesses that the options and types rest on, and the doubts that are left. */
  assumed: string[];
  /** What is still wrong. */
  problems: string[];
}

/** One read with the options so far. */
interface Pass extends Survey {
  places: Place[];
  guesser: FieldGuesser;
  /** A file that shows the guessed encoding to be wrong. */
  refutedBy: string | undefined;
  /** The columns that hold values and that their header lacks, so that no field can name them. */
  unnamed: Set<string>;
}

export function describeInput(subject: Subject): Promise<Findings> {
  return new Inquiry(subject).describe();
}

class Inquiry {
  readonly #subject: Subject;
  readonly #given: Options;
  readonly #defaults: Options;
  #inspection: Inspection = { options: {}, facts: {} };
  /** The remedies that have been followed. One that was taken back is `undefined`, and is not tried again. */
  readonly #followed: Options = {};
  #assumed: string[] = [];
  /** The first file's errors about its top whose remedies were followed, each with the options that gave it. */
  readonly #tops: { code: string; options: Options }[] = [];

  constructor(subject: Subject) {
    const { fields, ...given } = subject.given;
    this.#subject = subject;
    this.#given = given;
    const choosesColumns = fields !== undefined || given.columns !== undefined;
    this.#defaults =
      !choosesColumns && subject.files.some(({ partitions }) => partitions) ? { partitions: true } : {};
  }

  async describe(): Promise<Findings> {
    const { entry, files, fs, sample, given } = this.#subject;
    const hasFields = Boolean(entry.describer ?? entry.describeValues);
    if (sample || entry.flags.header) await this.#settle(async () => [topOf(files[0], TOP_BYTES, fs)]);
    await this.#compareDelimiters();
    const pass = sample || hasFields ? await this.#lookAtAll() : undefined;
    const isWhole = pass?.isComplete && totalLength(files) <= WHOLE_BYTES;
    // A schema may allow nulls that no row has.
    const proposal = hasFields
      ? pass?.guesser.propose(Boolean(isWhole && (sample || entry.flags.header || entry.isPlugin)))
      : undefined;
    const options: Options = { ...this.#options, ...proposal?.options };
    const isTyped = proposal?.fields.length && !options.columns;
    const fields = given.fields ?? (isTyped ? Object.fromEntries(fieldEntries(proposal.fields)) : undefined);
    const { records, findings: first } = await this.#firstRecords({
      ...options,
      ...(fields ? { fields } : {}),
    });
    // An optional column that a file lacks is among the other headers.
    const isNew = ({ code }: Finding): boolean =>
      (code !== "MISSING_COLUMN" || "fields" in given) &&
      !pass?.findings.some((other) => other.code === code);
    const findings = [...(pass?.findings ?? []), ...first.filter(isNew)];
    const problems = findings.map((finding) => problemOf(finding, files.length > 1));
    if (entry.name === "text" && sample?.text.includes("\0")) problems.unshift(NOT_TEXT);
    if (pass?.unnamed.size && !given.fields) {
      const [name] = pass.unnamed;
      const more = pass.unnamed.size > 1 ? ` and ${countOf(pass.unnamed.size - 1, "other column")}` : "";
      problems.push(
        `Later rows have values in ${quoted(name)}${more}, which the header does not name. To keep those, read without \`fields\`.`,
      );
    }
    const looked = new Set(pass?.places.map(({ split }) => split.path));
    return {
      options,
      facts: this.#inspection.facts,
      choices: this.#inspection.choices,
      fields: proposal?.fields,
      records,
      isCutShort: first.some(({ kind }) => kind === "damage"),
      hasBadRecords: findings.some(({ kind }) => kind === "bad record"),
      seen: {
        records: pass?.records ?? records.length,
        sample: isWhole ? undefined : { files: looked.size || 1, places: pass?.places.length ?? 1 },
      },
      headers: groupsOf(pass?.headers),
      assumed: [...(this.#inspection.assumed ?? []), ...this.#assumed, ...(proposal?.assumed ?? [])],
      problems,
    };
  }

  get #options(): Options {
    const all = { ...this.#inspection.options, ...this.#defaults, ...this.#followed, ...this.#given };
    return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
  }

  /** Leaves the delimiter to each file, if their headers agree better that way than with the first file's. */
  async #compareDelimiters(): Promise<void> {
    const { entry, files, fs } = this.#subject;
    if (files.length < 2 || !this.#inspection.options.delimiter || "delimiter" in this.#given) return;
    const tops = files.slice(0, MAX_FILES).map((file) => topOf(file, 0, fs));
    const countHeaders = async (options: Options): Promise<number> => {
      const { headers } = await survey(entry.create(options), tops, { isText: true, onRecord: () => 1 });
      return new Set(headers.values()).size + tops.length - headers.size;
    };
    const { delimiter, ...others } = this.#options;
    const count = await countHeaders(this.#options);
    if (count < 2 || (await countHeaders(others)) >= count) return;
    this.#followed.delimiter = undefined;
    this.#assumed.push("The files have different delimiters, so none is set, and each file's own is found.");
  }

  /** Reads all the places, and again where the values ask for more. */
  async #lookAtAll(): Promise<Pass> {
    const { entry, files, fs } = this.#subject;
    const plan = (): Promise<Place[]> => placesIn(files, entry.create(this.#options), fs);
    let pass = await this.#settle(plan);
    await this.#compareTops(pass.places);
    if ("nullValue" in entry.flags && !("nullValue" in this.#given)) {
      const { words, assumed } = pass.guesser.nullWords();
      this.#assumed.push(...assumed);
      if (words.length > 0) {
        this.#followed.nullValue = words;
        // Only the reader knows which of those cells are quoted, and so stay text.
        pass = await this.#read(pass.places);
      }
    }
    const second = entry.describer?.roundsNumbers ? pass.guesser.secondLook() : undefined;
    if (second) {
      await survey(entry.create({ ...this.#options, fields: second.fields }), pass.places, {
        isText: true,
        onRecord(record) {
          second.add(record as never);
          return 1;
        },
      });
    }
    return pass;
  }

  /** A remedy for the first file's top hides the tops of the others, so they are read once without it. */
  async #compareTops(places: Place[]): Promise<void> {
    const starts = places
      .filter(({ split }) => split.start === 0)
      .map((place) => ({ ...place, allowance: 0 }));
    if (starts.length < 2) return;
    const paths = starts.map(({ split }) => publicPath(split.path));
    const others = new Set<string>();
    for (const { code, options } of this.#tops) {
      const format = this.#subject.entry.create(options);
      const { findings } = await survey(format, starts, { isText: true, onRecord: () => 1 });
      const alike = findings.find((finding) => finding.code === code)?.paths;
      for (const path of paths) if (!alike?.has(path)) others.add(path);
    }
    if (others.size === 0) return;
    const [first] = others;
    const more = others.size > 1 ? ` and ${countOf(others.size - 1, "other file")}` : "";
    this.#assumed.push(
      `The first rows of ${first}${more} are not like the first file's, so these options may drop rows or misname columns there. Describe such a file by itself.`,
    );
  }

  /** Follows the remedies of errors and notices until none is left, and gives the last read. */
  async #settle(plan: () => Promise<Place[]>): Promise<Pass> {
    const { files, sample } = this.#subject;
    const paths = files.map(({ path }) => publicPath(path));
    const followed = this.#followed;
    const isOpen = (name: string): boolean | undefined =>
      !(name in followed || name in this.#given) && (name !== "encoding" || sample?.isEncodingOpen);
    while (true) {
      this.#subject.signal?.throwIfAborted();
      await this.#inspect();
      const pass = await this.#read(await plan());
      if (pass.refutedBy !== undefined) {
        followed.encoding = undefined;
        this.#assumed = this.#assumed.filter((line) => !line.includes(FALLBACK_ENCODING));
        this.#assumed.push(
          `Some text is not UTF-8, but ${pass.refutedBy} mostly is, so all is read as that.`,
        );
        continue;
      }
      const remedy = remediesFor(pass, paths).find(({ options }) => Object.keys(options).some(isOpen));
      if (!remedy) return pass;
      if (remedy.onTop) this.#tops.push({ code: remedy.onTop, options: this.#options });
      Object.assign(followed, remedy.options);
      if (remedy.assumed) this.#assumed.push(remedy.assumed);
    }
  }

  async #inspect(): Promise<void> {
    const { entry, sample } = this.#subject;
    if (!sample || !entry.describer) return;
    try {
      this.#inspection = await entry.describer.inspect(sample, {
        ...this.#followed,
        ...this.#given,
      } as never);
    } catch (error) {
      // The read meets the same fault, and its remedy is followed there.
      if (!(error instanceof InputError)) throw error;
    }
  }

  async #read(places: Place[]): Promise<Pass> {
    const { entry, sample, signal } = this.#subject;
    const leavesOf = entry.describer?.leavesOf ?? entry.describeValues;
    const guesser = new FieldGuesser({ ...this.#given, delimiter: this.#inspection.delimiter });
    const check = this.#followed.encoding === undefined ? undefined : new EncodingCheck();
    const unnamed = new Set<string>();
    const found = await survey(entry.create(this.#options), places, {
      isText: sample !== undefined,
      onHeader: (names) => !entry.isPlugin && guesser.addHeader(names),
      onRecord(value, path, header) {
        signal?.throwIfAborted();
        check?.add(value, path);
        if (header && !entry.describer && !Array.isArray(value)) {
          const names = Object.keys(value ?? {});
          if (names.length > header.length)
            for (const name of names) if (!header.includes(name)) unnamed.add(name);
        }
        return leavesOf ? guesser.add(leavesOf(value as never, header)) : 1;
      },
    });
    for (const [path, names] of found.headers) check?.add(names, path);
    return { ...found, places, guesser, unnamed, refutedBy: check?.refutedBy };
  }

  /** Reads as the user will, from the top and up to the first damage. */
  async #firstRecords(options: Options): Promise<{ records: unknown[]; findings: Finding[] }> {
    const { entry, files, fs, sample } = this.#subject;
    const format = entry.create(options);
    const records: unknown[] = [];
    const findings: Finding[] = [];
    for (const file of files.slice(0, FIRST_RECORDS)) {
      const found = await survey(format, [topOf(file, WHOLE_BYTES, fs)], {
        isText: sample !== undefined,
        onRecord(value) {
          if (records.length < FIRST_RECORDS) records.push(value);
          return 1;
        },
        hasEnough: () => records.length === FIRST_RECORDS,
      });
      findings.push(...found.findings.filter(({ code }) => !findings.some((other) => other.code === code)));
      if (records.length === FIRST_RECORDS || !found.isComplete) break;
    }
    return { records, findings };
  }
}

function problemOf({ reason, path, line, offset, count }: Finding, isAmongOthers: boolean): string {
  const place = describePlace({ path: isAmongOthers ? path : undefined, line, offset: offset || undefined });
  const start = place.replace(/^(line|byte) /, (word) => word[0].toUpperCase() + word.slice(1));
  return `${start && `${start}: `}${reason}${count > 1 ? ` (${count} in all)` : ""}`;
}

function groupsOf(headers: Survey["headers"] = new Map()): Findings["headers"] {
  const groups = new Map<string[], string[]>();
  for (const [path, names] of headers) append(groups, names, path);
  return [...groups].map(([names, paths]) => ({ names, paths }));
}
