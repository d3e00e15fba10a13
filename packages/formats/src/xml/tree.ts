/** The fast tree builder: makes elements from the kernel's tokens. */
import { type Charset, UTF8 } from "@inputformat/core";
import { Kernel, type Strings, textAt } from "../shared/kernel.ts";
import type { XmlElement } from "./element.ts";
import { isName } from "./grammar.ts";
import { WASM } from "./kernel.generated.ts";

interface XmlKernel {
  recordEnd(start: number, nameLength: number, length: number): number;
  beginTokens(table: number, length: number): void;
  tokenize(start: number, maxDepth: number): number;
  tokensEnd(): number;
  names(): number;
  nameAddress(name: number): number;
}

const TEXT = -1;
const END = -2;

export const kernel: Kernel<XmlKernel, "tokens"> = new Kernel(WASM, { tokens: 8 });

/** The kernel's names by number. "" stands for one that the fast path must not use. */
const names: string[] = [];
let namesCharset = UTF8;

/** Copies a chunk into the kernel, if that takes it. */
export function loadChunk(bytes: Buffer, charset: Charset): boolean {
  if (!kernel.load(bytes, charset)) return false;
  kernel.exports.beginTokens(kernel.tables.tokens, bytes.length);
  if (kernel.exports.names() === 0 || charset !== namesCharset) names.length = 0;
  namesCharset = charset;
  return true;
}

/** Builds the records of the chunk that is in the kernel. */
export class TreeBuilder {
  readonly #words = kernel.words;
  readonly #strings: Strings;
  #at = 0;
  #isDeclined = false;

  constructor(strings: Strings) {
    this.#strings = strings;
    const { exports, bytes } = kernel;
    for (let number = names.length; number < exports.names(); number++) {
      const name = namesCharset.decode(
        bytes.subarray(exports.nameAddress(number), exports.nameAddress(number + 1)),
      );
      names.push(name && isName(name) && name !== "__proto__" ? name : "");
    }
  }

  /** The element whose tokens start at `address`, unless it has a name that is not plain. */
  build(address: number): XmlElement | undefined {
    this.#at = address >> 2;
    this.#isDeclined = false;
    const element = this.#element();
    return this.#isDeclined ? undefined : element;
  }

  #name(number: number): string {
    const name = names[number];
    if (name.length === 0) this.#isDeclined = true;
    return name;
  }

  #element(): XmlElement {
    const words = this.#words;
    const first = this.#at;
    const name = this.#name(words[first]);
    const attributes: Record<string, string> = {};
    let at = first + 4;
    for (let left = words[first + 1]; left > 0; left--, at += 3) {
      attributes[this.#name(words[at])] = textAt(words, at + 1, this.#strings);
    }
    if (words[at] === TEXT && words[at + 3] === END) {
      this.#at = at + 4;
      return { name, attributes, children: [textAt(words, at + 1, this.#strings)] };
    }
    // An array of the right size, since one that grows starts with room for 17.
    const children: XmlElement["children"] = new Array(words[first + 2]);
    const keepsText = words[first + 3] === 1;
    for (let count = 0; words[at] !== END; ) {
      if (words[at] === TEXT) {
        if (keepsText) children[count++] = textAt(words, at + 1, this.#strings);
        at += 3;
      } else {
        this.#at = at;
        children[count++] = this.#element();
        at = this.#at;
      }
    }
    this.#at = at + 1;
    return { name, attributes, children };
  }
}
