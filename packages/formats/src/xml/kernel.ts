/** Frames XML records with the kernel, and builds elements from its tokens. */
import type { Charset } from "@inputformat/core";
import { cellAt, Kernel, type Strings } from "../cells/kernel.ts";
import { END, TEXT } from "./constants.ts";
import type { XmlElement } from "./element.ts";
import { isName } from "./grammar.ts";
import { WASM } from "./kernel.generated.ts";

interface XmlExports {
  recordEnd(start: number, nameLength: number, length: number): number;
  beginTokens(table: number, length: number): void;
  tokenize(start: number, maxDepth: number): number;
  tokensEnd(): number;
  names(): number;
  nameAddress(name: number): number;
}

export class XmlKernel extends Kernel<XmlExports, "tokens"> {
  /** The kernel's names by number. "" stands for one that the fast path must not use. */
  #names: string[] = [];

  constructor() {
    super(WASM, { tokens: 8 });
  }

  override load(bytes: Buffer, charset: Charset): boolean {
    if (!super.load(bytes, charset)) return false;
    this.exports.beginTokens(this.tables.tokens, bytes.length);
    if (this.exports.names() === 0) this.reset();
    return true;
  }

  /** The builder for the records in the first `length` bytes of the chunk, unless the kernel declines them. */
  treeBuilder(length: number): TreeBuilder | undefined {
    const { exports, bytes } = this;
    for (let number = this.#names.length; number < exports.names(); number++) {
      const name = this.charset.decode(
        bytes.subarray(exports.nameAddress(number), exports.nameAddress(number + 1)),
      );
      this.#names.push(name && isName(name) && name !== "__proto__" ? name : "");
    }
    const strings = this.strings(length);
    return strings && new TreeBuilder(this.words, strings, this.#names);
  }

  protected override reset(): void {
    this.#names = [];
  }
}

class TreeBuilder {
  readonly #words: Int32Array;
  readonly #strings: Strings;
  readonly #names: string[];
  #at = 0;
  #isDeclined = false;

  constructor(words: Int32Array, strings: Strings, names: string[]) {
    this.#words = words;
    this.#strings = strings;
    this.#names = names;
  }

  /** The element whose tokens start at `address`, unless it has a name that is not plain. */
  build(address: number): XmlElement | undefined {
    this.#at = address >> 2;
    this.#isDeclined = false;
    const element = this.#element();
    return this.#isDeclined ? undefined : element;
  }

  #name(number: number): string {
    const name = this.#names[number];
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
      attributes[this.#name(words[at])] = cellAt(words, at + 1, this.#strings) as string;
    }
    if (words[at] === TEXT && words[at + 3] === END) {
      this.#at = at + 4;
      return { name, attributes, children: [cellAt(words, at + 1, this.#strings) as string] };
    }
    // An array of the right size, since one that grows starts with room for 17.
    const children: XmlElement["children"] = new Array(words[first + 2]);
    const keepsText = words[first + 3] === 1;
    for (let count = 0; words[at] !== END; ) {
      if (words[at] === TEXT) {
        if (keepsText) children[count++] = cellAt(words, at + 1, this.#strings) as string;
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
