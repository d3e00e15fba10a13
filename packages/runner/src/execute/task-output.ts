/** The output of one task. It joins that of the task's pieces, if it maps several in turn, and writes or sends it. */
import { quoted, type TypeOfColumn } from "@inputformat/core";
import { errorToData, JobError, withPlace } from "../job/errors.ts";
import type { TaskResult } from "../job/outcome.ts";
import { type Fragment, type OutputBuffer, valueBuffer } from "../output/buffer.ts";
import { EarlyValues } from "../output/early-values.ts";
import {
  type Columns,
  type Encoder,
  type Joiner,
  type Known,
  nameOfColumn,
  type OutputTarget,
  RunJoiner,
} from "../output/encoder.ts";
import type { NewFile } from "../sink/durable-file.ts";
import type { TaskLink } from "./executor.ts";

/** A table of the input whose records are the output's values. */
interface Source {
  path: string;
  typeOf: TypeOfColumn;
}

export class TaskOutput {
  readonly #target: OutputTarget | undefined;
  readonly #encoder: Encoder | undefined;
  readonly #link: TaskLink;
  readonly #part: NewFile | undefined;
  readonly #joiner: Joiner;
  #columns: Columns | undefined;
  /** What the target and the task's first table say of the columns. */
  #known: Known;
  #hasHeader = false;
  /** The tables that are to be checked once the columns are settled. */
  readonly #sources: Source[] = [];

  constructor(
    target: OutputTarget | undefined,
    encoder: Encoder | undefined,
    part: NewFile | undefined,
    link: TaskLink,
  ) {
    this.#target = target;
    this.#encoder = encoder;
    this.#link = link;
    this.#part = part;
    this.#joiner =
      encoder && part
        ? encoder.joiner()
        : new RunJoiner({ separator: encoder && (() => encoder.separator()) });
    this.#columns = target?.columns;
    this.#known = target?.known;
  }

  /** The buffer for the split, or for its next piece. It gives `undefined` until the columns are known. */
  startRun(): OutputBuffer | undefined {
    this.#joiner.endRun();
    return this.#encoder ? this.#columns && this.#encoder.buffer(this.#columns) : valueBuffer();
  }

  /** Takes the header of a table whose records are the values. */
  readonly onColumns = (names: readonly string[], path: string, typeOf?: TypeOfColumn): void => {
    if (typeOf) this.#sources.push({ path, typeOf });
    if (this.#columns) this.#checkSources(this.#columns);
    if (this.#columns || this.#hasHeader) return;
    this.#hasHeader = true;
    const wanted: NonNullable<Known> = this.#known ?? names.map((name) => ({ name }));
    this.#known = wanted.map((column) => ({ ...column, type: column.type ?? typeOf?.(column.name) }));
    const columns = this.#encoder?.columnsFrom(this.#known);
    if (columns) this.#link.send({ columns });
  };

  hold(first: unknown): EarlyValues {
    return new EarlyValues(this.#encoder as Encoder, first, this.#known);
  }

  /** Proposes columns, and gives those that the sink settles on. */
  async settle({ proposal }: EarlyValues): Promise<Columns> {
    await this.#link.send(
      "error" in proposal ? { columns: undefined, failure: errorToData(proposal.error) } : proposal,
    );
    const columns = await this.#link.ask("columns");
    // A task that runs alone is answered with its own proposal.
    if (!columns) throw Object(proposal).error;
    this.#checkSources(columns);
    this.#columns = columns;
    return columns;
  }

  async send(fragment: Fragment): Promise<void> {
    await this.#write(await this.#joiner.add(fragment, this.#columns ?? []));
  }

  /** Gives the part, if the task has written one. The sink writes one that has nothing in it. */
  async finish(): Promise<TaskResult["part"]> {
    if (!this.#part || !this.#joiner.hasValues) return undefined;
    await this.#write(await this.#joiner.end(this.#columns ?? []));
    return this.#part.finish();
  }

  async close(): Promise<void> {
    await this.#part?.close();
  }

  async #write(fragments: Fragment[]): Promise<void> {
    for (const output of fragments)
      await (this.#part ? this.#part.write(output as Uint8Array) : this.#link.send({ output }));
  }

  #checkSources(columns: Columns): void {
    const given = new Set(this.#target?.known?.flatMap(({ name, type }) => (type === undefined ? [] : name)));
    for (const { path, typeOf } of this.#sources.splice(0)) {
      const other = columns.find((column) => {
        const type = given.has(nameOfColumn(column)) ? undefined : typeOf(nameOfColumn(column));
        return type !== undefined && !this.#encoder?.accepts(column, type);
      });
      if (other === undefined) continue;
      const reason = `The column ${quoted(nameOfColumn(other), 200)} has another type here than in the output, which has that of an earlier file. Give it a type that fits both in \`fields\`.`;
      throw new JobError("OUTPUT", withPlace({ path }, reason));
    }
  }
}
