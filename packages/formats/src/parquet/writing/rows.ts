/** Takes rows apart into the levels and values of their leaves, as the Dremel paper does. */
import { types } from "node:util";
import { quoted, type RecordWriter } from "@inputformat/core";
import { refusal, Unwritable } from "../../shared/stringify.ts";
import { LeafBuffer, takeBatch } from "./batch.ts";
import { GIVE_FIELDS, membersOf } from "./columns.ts";
import { addValue, misfit } from "./plain.ts";
import type { Node, Table } from "./schema.ts";

export class RowWriter implements RecordWriter {
  size = 0;
  readonly #table: Table;
  readonly #buffers: LeafBuffer[];
  /** The members of the row that is being written, by their columns. */
  readonly #items: unknown[];
  #rows = 0;

  constructor(table: Table) {
    this.#table = table;
    this.#buffers = table.leaves.map((leaf) => new LeafBuffer(leaf));
    this.#items = table.columns.map(() => undefined);
  }

  write(value: unknown): void {
    const { columns } = this.#table;
    const items = this.#items;
    const buffers = this.#buffers;
    let at = -1;
    try {
      this.#arrange(value);
      for (at = 0; at < columns.length; at++) {
        this.#add(columns[at], items[at], 0);
        items[at] = undefined;
      }
    } catch (thrown) {
      items.fill(undefined);
      for (const buffer of buffers) buffer.drop();
      if (thrown instanceof Unwritable && at >= 0) thrown.keys.push(columns[at].name);
      throw refusal("Parquet", value, thrown);
    }
    this.#rows++;
    // A row of few bytes still counts, so that a batch never holds many more than a row group should.
    let size = 4 * this.#rows;
    for (let index = 0; index < buffers.length; index++) size += buffers[index].keep();
    this.size = size;
  }

  take(): Uint8Array {
    const rows = this.#rows;
    this.#rows = this.size = 0;
    return rows > 0 ? takeBatch(this.#buffers, rows) : new Uint8Array(0);
  }

  #arrange(value: unknown): void {
    const { columns } = this.#table;
    const row = value as Record<string, unknown>;
    // Most rows are plain objects whose keys are the columns, in order.
    if (typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype) {
      let at = 0;
      let isInOrder = true;
      for (const name in row) {
        isInOrder = at < columns.length && name === columns[at].name;
        if (!isInOrder) break;
        this.#items[at++] = row[name];
      }
      if (isInOrder) return;
      this.#items.fill(undefined);
    }
    for (const [name, item] of membersOf(value)) {
      const at = this.#table.indexes.get(name);
      if (at !== undefined) this.#items[at] = item;
      else if (item !== undefined) throw noColumn(name);
    }
  }

  /** `repetition` is the level of the list that the value goes on, or 0 if it starts a row. */
  #add(node: Node, value: unknown, repetition: number): void {
    if (node.isRepeated) {
      const items = (value ?? []) as unknown[];
      if (items.length === 0) this.#addNothing(node, repetition);
      for (let at = 0; at < items.length; at++)
        this.#addOne(node, items[at], at === 0 ? repetition : node.repetition);
    } else if (value !== null && value !== undefined) {
      this.#addOne(node, value, repetition);
    } else if (node.isOptional) {
      this.#addNothing(node, repetition);
    } else {
      throw new Unwritable("null where the type does not allow it", "Add ? to its type in the fields.");
    }
  }

  #addGroup(node: Node, value: unknown, repetition: number): void {
    const members = childValuesOf(node, value);
    for (const [at, child] of node.children.entries()) this.#add(child, members[at], repetition);
  }

  #addNothing({ leaves, definition }: Node, repetition: number): void {
    for (const { index } of leaves) this.#buffers[index].addLevels(definition - 1, repetition);
  }

  #addOne(node: Node, value: unknown, repetition: number): void {
    if (node.children.length > 0) {
      this.#addGroup(node, value, repetition);
      return;
    }
    const buffer = this.#buffers[node.leaves[0].index];
    buffer.addLevels(node.definition, repetition);
    addValue(buffer.values, node, value);
  }
}

function childValuesOf(node: Node, value: unknown): Record<number, unknown> {
  if (node.form === "wrapper") return [value];
  if (node.form === "entry" || node.form === "stored") return value as unknown[];
  const isList = Array.isArray(value) || types.isSet(value) || types.isTypedArray(value);
  if (typeof value !== "object" || isList !== (node.form === "list")) throw misfit(node, value);
  if (isList) return [Array.isArray(value) ? value : [...(value as Iterable<unknown>)]];
  const members = membersOf(value);
  if (node.form === "map") return [members];
  const left = new Map(members);
  const values = node.children.map(({ name }) => {
    const member = left.get(name);
    left.delete(name);
    return member;
  });
  for (const name of left.keys()) throw noColumn(name);
  return values;
}

function noColumn(name: string): Unwritable {
  return new Unwritable(`the key ${quoted(name, 200)}, for which it has no column`, GIVE_FIELDS);
}
