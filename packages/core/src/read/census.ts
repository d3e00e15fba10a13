/**
 * Which optional fields the records of a read have. A file without a header cannot say that it lacks a
 * field, so only a whole read shows that one is null because of a misspelt name.
 */
import { quoted } from "../base/errors.ts";
import { type Notice, noticeOf } from "../base/notices.ts";

/** A census as plain data, for its way between threads and into a journal. */
export interface CensusData {
  found: string[];
  lacking: string[];
  sample?: RecordSample;
}

/** The names that the first records of a file have, as a field's `from` would give them. */
interface RecordSample {
  path: string;
  names: string[];
}

const MOST_NAMES = 40;

export class Census {
  /** The fields that some record has. */
  readonly found: Set<string> = new Set();
  /** The fields that some record lacks. */
  readonly lacking: Set<string> = new Set();
  /** Decodes some records that lacked a field. That is put off, since a later record may yet have it. */
  sample: (() => RecordSample) | undefined;

  toData(): CensusData {
    const lacking = this.#missing();
    return { found: [...this.found], lacking, sample: lacking.length > 0 ? this.sample?.() : undefined };
  }

  add({ found, lacking, sample }: CensusData): void {
    for (const field of found) this.found.add(field);
    for (const field of lacking) this.lacking.add(field);
    this.sample ??= sample && (() => sample);
  }

  /** The notice for the fields that no record has, if there are any. */
  notice(): Notice | undefined {
    const { lacking: fields, sample: { path = "", names = [] } = {} } = this.toData();
    if (fields.length === 0) return undefined;
    const listed = fields.map((field) => quoted(field, 80)).join(", ");
    const what =
      fields.length > 1
        ? `the fields ${listed}, so they are empty in all. Check their names`
        : `the field ${listed}, so it is empty in all. Check its name`;
    const others = [...names.slice(0, MOST_NAMES), ...(names.length > MOST_NAMES ? ["…"] : [])];
    const hint =
      others.length > 0
        ? ` The first records here have, as \`from\` would name them: ${others.join(", ")}.`
        : "";
    return { ...noticeOf("MISSING_COLUMN", `No record has ${what}.${hint}`, path), fields };
  }

  #missing(): string[] {
    return [...this.lacking].filter((field) => !this.found.has(field));
  }
}
