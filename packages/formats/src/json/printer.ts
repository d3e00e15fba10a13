/**
 * The fast way to write JSON. `JSON.stringify` and the encoding of its result take four times as long as reading
 * a row does. So a writer only joins a value's strings and lists its steps, and print.as.ts adds keys, escapes and UTF-8.
 */
import { type OutputFormat, PlainWriter, Timestamp } from "@inputformat/core";
import { growTo, instanceOf } from "../cells/kernel.ts";
import { FORMAT_TABLES, INPUT } from "../cells/layout.ts";
import { KEY_SHIFT, MARK_SHIFT, PRINT_INTEGER, PRINT_STRING, PRINT_VERBATIM } from "./constants.ts";
import { CLOSE_ARRAY, CLOSE_OBJECT, COLON, COMMA, OPEN_ARRAY, OPEN_OBJECT } from "./framing.ts";
import { WASM } from "./kernel.generated.ts";

/** A value that is larger or deeper than this is left to `stringify`. */
const LARGEST = 2 ** 20;
/** Text is printed while its strings are still in the cache and young, also where many writers take turns. */
const PRINT_BYTES = 2 ** 13;
const DEEPEST = 100;
const LONGEST_KEY = 200;
/** The most bytes that a step prints besides its key and its text, and that a unit of text takes. */
const STEP_BYTES = 12;
const UNIT_BYTES = 6;
const PADDING = 64;

/** A key that the kernel knows. Objects mostly repeat their order, so it remembers what came after it and inside it. */
interface Key {
  name: string | undefined;
  address: number;
  length: number;
  next?: Key;
  first?: Key;
}

interface PrinterExports {
  memory: WebAssembly.Memory;
  printJson(steps: number, stepsEnd: number, text: number, out: number): number;
}

/** The kernel, with the keys that it knows. Printing is synchronous, so the writers of one format share it. */
export class JsonPrinter {
  readonly root: Key = { name: undefined, address: 0, length: 0, next: undefined, first: undefined };
  readonly #keys = new Map<string, Key>();
  #keysEnd = FORMAT_TABLES;
  #exports: PrinterExports | undefined;

  /** Gives `undefined` for a key that there is no room for. */
  keyOf(name: string): Key | undefined {
    let key = this.#keys.get(name);
    if (key || name.length > LONGEST_KEY || this.#keysEnd > INPUT / 8) return key;
    const memory = Buffer.from(this.#kernel.memory.buffer);
    const length = memory.write(`${JSON.stringify(name)}:`, this.#keysEnd + 4);
    memory.writeUInt32LE(length, this.#keysEnd);
    key = { name, address: this.#keysEnd, length, next: undefined, first: undefined };
    this.#keys.set(name, key);
    this.#keysEnd += 4 + length;
    return key;
  }

  /** `room` is the most that the steps print besides the text. The bytes are valid until the next call. */
  print(steps: Int32Array, text: string, room: number): Uint8Array {
    const { memory, printJson } = this.#kernel;
    const textAt = INPUT + steps.byteLength;
    const out = textAt + 2 * text.length + PADDING;
    growTo(memory, out + room + UNIT_BYTES * text.length + PADDING);
    new Int32Array(memory.buffer, INPUT, steps.length).set(steps);
    Buffer.from(memory.buffer).write(text, textAt, "utf16le");
    return new Uint8Array(memory.buffer, out, printJson(INPUT, textAt, textAt, out) - out);
  }

  get #kernel(): PrinterExports {
    this.#exports ??= instanceOf<PrinterExports>(WASM);
    return this.#exports;
  }
}

/** Takes plain data, and leaves any other value, and the wording of errors, to the format's `encode`. */
export class JsonWriter extends PlainWriter {
  readonly #printer: JsonPrinter;
  /** The bytes between, before and after the values, or 0. */
  readonly #between: number;
  readonly #before: number;
  readonly #after: number;
  #steps = new Int32Array(2 ** 4);
  #count = 0;
  #text = "";
  #room = 0;

  constructor(format: OutputFormat, printer: JsonPrinter, before: string, after: string) {
    super(format, []);
    this.#printer = printer;
    const byteOf = (mark = ""): number => mark.charCodeAt(0) || 0;
    this.#between = byteOf(format.separator);
    this.#before = byteOf(before);
    this.#after = byteOf(after);
  }

  override get size(): number {
    return super.size + this.#text.length + this.#room;
  }

  override write(value: unknown): void {
    if (this.#text.length + this.#room > PRINT_BYTES) this.#print();
    const count = this.#count;
    const text = this.#text;
    const room = this.#room;
    let isListed = false;
    try {
      if (this.separator) this.#step(this.#between << MARK_SHIFT, 0);
      isListed = this.#list(value, this.#before << MARK_SHIFT, this.#printer.root, 0);
    } finally {
      if (!isListed) {
        this.#count = count;
        this.#text = text;
        this.#room = room;
      }
    }
    if (!isListed) {
      this.#print();
      super.write(value);
      return;
    }
    if (this.#after) this.#step(this.#after << MARK_SHIFT, 0);
    if (this.#between) this.separator = String.fromCharCode(this.#between);
  }

  override take(): Uint8Array {
    this.#print();
    return super.take();
  }

  #print(): void {
    if (this.#count === 0) return;
    this.append(this.#printer.print(this.#steps.subarray(0, this.#count), this.#text, this.#room));
    this.#count = 0;
    this.#text = "";
    this.#room = 0;
  }

  /** Lists the steps of a value that follows `lead`, which is a step's mark and key. Gives `false` to decline it. */
  #list(value: unknown, lead: number, parent: Key, depth: number): boolean {
    if (typeof value === "string") {
      this.#text += value;
      this.#step(lead | PRINT_STRING, value.length);
      return this.#text.length < 2 * LARGEST;
    }
    if (typeof value === "number") {
      if (value === 0 ? 1 / value < 0 : !Number.isFinite(value)) return false;
      if ((value | 0) === value) this.#step(lead | PRINT_INTEGER, value);
      else this.#verbatim(lead, String(value));
      return true;
    }
    return this.#listOther(value, lead, parent, depth);
  }

  /** This is a method of its own so that `#list` stays small enough for V8 to inline. */
  #listOther(value: unknown, lead: number, parent: Key, depth: number): boolean {
    if (value === null || typeof value === "boolean" || typeof value === "bigint" || value === undefined) {
      this.#verbatim(lead, String(value ?? null));
      return true;
    }
    if (typeof value !== "object" || depth > DEEPEST) return false;
    const prototype = Object.getPrototypeOf(value);
    if (prototype === Date.prototype || prototype === Timestamp.prototype) {
      const text = (value as Date).toJSON();
      return text !== null && this.#list(text, lead, parent, depth);
    }
    if (lead !== 0) this.#step(lead, 0);
    if (prototype === Object.prototype)
      return this.#listObject(value as Record<string, unknown>, parent, depth + 1);
    return prototype === Array.prototype && this.#listArray(value as unknown[], parent, depth + 1);
  }

  #listObject(object: Record<string, unknown>, parent: Key, depth: number): boolean {
    let mark = OPEN_OBJECT;
    let previous: Key | undefined;
    for (const name in object) {
      const value = object[name];
      if (value === undefined) continue;
      let key = previous ? previous.next : parent.first;
      if (key?.name !== name) {
        key = this.#printer.keyOf(name);
        if (previous) previous.next = key;
        else parent.first = key;
      }
      let lead = mark << MARK_SHIFT;
      if (key) {
        lead |= key.address << KEY_SHIFT;
        this.#room += key.length;
      } else {
        this.#list(name, lead, parent, depth);
        lead = COLON << MARK_SHIFT;
      }
      if (!this.#list(value, lead, key ?? parent, depth) || this.#room > 2 * LARGEST) return false;
      previous = key;
      mark = COMMA;
    }
    if (mark === OPEN_OBJECT) this.#step(mark << MARK_SHIFT, 0);
    this.#step(CLOSE_OBJECT << MARK_SHIFT, 0);
    return true;
  }

  #listArray(items: unknown[], parent: Key, depth: number): boolean {
    if (items.length === 0) this.#step(OPEN_ARRAY << MARK_SHIFT, 0);
    for (let index = 0; index < items.length; index++) {
      const lead = (index === 0 ? OPEN_ARRAY : COMMA) << MARK_SHIFT;
      if (!this.#list(items[index], lead, parent, depth) || this.#room > 2 * LARGEST) return false;
    }
    this.#step(CLOSE_ARRAY << MARK_SHIFT, 0);
    return true;
  }

  #verbatim(lead: number, ascii: string): void {
    this.#text += ascii;
    this.#step(lead | PRINT_VERBATIM, ascii.length);
  }

  #step(word: number, operand: number): void {
    if (this.#count === this.#steps.length) {
      const steps = new Int32Array(2 * this.#count);
      steps.set(this.#steps);
      this.#steps = steps;
    }
    this.#steps[this.#count++] = word;
    this.#steps[this.#count++] = operand;
    this.#room += STEP_BYTES;
  }
}
