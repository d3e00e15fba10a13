/** How an output is made: each task encodes its own run of values as fragments, and a joiner makes a file of the runs. */
import type { Column, PackedBlock } from "@inputformat/core";
import type { Fragment, OutputBuffer } from "./buffer.ts";
import type { OutputChoice } from "./choice.ts";

/** The settled columns of an output: names or, for a format with types, whole columns. */
export type Columns = readonly (string | Column)[];
/** What is known of the columns before the first value, if anything is. */
export type Known = readonly Column[] | undefined;

export const NOTHING: Uint8Array = new Uint8Array(0);

/** How a task is to encode its values. It is plain JSON. */
export interface OutputTarget {
  choice: OutputChoice;
  /** The output's columns, if they are settled by now. */
  columns?: Columns;
  known?: Known;
  /** Whether the values are the records themselves, so that a table's header gives the columns. */
  takesHeader?: boolean;
  /** If given, the output is written to this new file, whole, and not sent. */
  file?: { folder: string; name: string };
}

/** Fragments to make a block of. */
export interface Packing {
  choice: OutputChoice;
  columns: Columns;
  fragments: Uint8Array[];
}

/** Other threads that can pack blocks. */
export interface Packers {
  readonly threads: number;
  /** Gives `undefined` if no thread can take it now. */
  pack?(packing: Packing): Promise<PackedBlock> | undefined;
}

export interface Encoder {
  readonly choice: OutputChoice;
  /** Ends the name of each part. */
  readonly extension: string;
  /** The columns that the format was made with. */
  readonly given: Known;
  readonly hasColumns: boolean;
  /** A buffer is full at about this many bytes. */
  readonly fullBytes: number;
  /** The columns, if no value is needed to settle them. */
  columnsFrom(known: Known): Columns | undefined;
  columnsOf(first: unknown, known: Known): Columns;
  /** Whether values from a column of this type can go into a settled one. */
  accepts(column: Columns[number], type: unknown): boolean;
  /** A buffer for a run of values. */
  buffer(columns: Columns): OutputBuffer<Uint8Array>;
  joiner(packers?: Packers): Joiner;
  /** What goes between two runs that are to be one. */
  separator(): Uint8Array;
}

/** Makes a file of runs. Its methods give the next bytes of that file. */
export interface Joiner {
  readonly hasValues: boolean;
  /** Takes a fragment of the current run. */
  add(fragment: Fragment, columns: Columns): Fragment[] | Promise<Fragment[]>;
  endRun(): void;
  /** Finishes all that needs other threads, while those are still there. */
  drain(columns: Columns): Fragment[] | Promise<Fragment[]>;
  end(columns: Columns): Fragment[] | Promise<Fragment[]>;
}

/** What stands around and between the runs of a file. */
interface Frame {
  header?(columns: Columns): Uint8Array;
  separator?(): Uint8Array;
  footer?(): Uint8Array;
  /** A file without values. */
  empty?(columns: Columns): Uint8Array;
}

/** Puts runs end to end. It keeps nothing back, so it can go on with a file that an earlier one began. */
export class RunJoiner implements Joiner {
  hasValues = false;
  readonly #frame: Frame;
  #isInRun = false;

  constructor(frame: Frame = {}) {
    this.#frame = frame;
  }

  add(fragment: Fragment, columns: Columns): Fragment[] {
    const frame = this.#frame;
    const lead = this.#isInRun ? undefined : this.hasValues ? frame.separator?.() : frame.header?.(columns);
    this.hasValues = this.#isInRun = true;
    return lead?.length ? [lead, fragment] : [fragment];
  }

  endRun(): void {
    this.#isInRun = false;
  }

  drain(): Fragment[] {
    return [];
  }

  end(columns: Columns): Fragment[] {
    const last = this.hasValues ? this.#frame.footer?.() : this.#frame.empty?.(columns);
    return last ? [last] : [];
  }
}

export function nameOfColumn(column: Columns[number]): string {
  return typeof column === "string" ? column : column.name;
}
