/** Builds elements from the kernel's tokens, which tokenize.as.ts describes. */
import { type CellStore, cellAt } from "../cells/kernel.ts";
import { END, TEXT } from "./constants.ts";
import type { XmlElement } from "./element.ts";

export class TreeBuilder {
  readonly #words: Int32Array;
  readonly #store: CellStore;
  readonly #names: string[];
  /** Whether to keep the white space between elements, which is part of the text of a field around them. */
  readonly #keepsLayout: boolean;
  #at = 0;

  constructor(words: Int32Array, store: CellStore, names: string[], keepsLayout: boolean) {
    this.#keepsLayout = keepsLayout;
    this.#words = words;
    this.#store = store;
    this.#names = names;
  }

  /** The element whose link to the previous match is at `words[link]`. */
  build(link: number): XmlElement {
    this.#at = link + 1;
    return this.#element();
  }

  /** The elements of a cell that is a `TREE` or missing, in their order. */
  matches(cell: number): XmlElement[] {
    const elements: XmlElement[] = [];
    for (let link = this.#words[cell]; link !== 0; link = this.#words[link]) elements.push(this.build(link));
    return elements.reverse();
  }

  #element(): XmlElement {
    const words = this.#words;
    const first = this.#at;
    const name = this.#names[words[first]];
    const attributes: Record<string, string> = {};
    let at = first + 4;
    for (let left = words[first + 1]; left > 0; left--, at += 3) {
      attributes[this.#names[words[at]]] = cellAt(words, at + 1, this.#store) as string;
    }
    if (words[at] === TEXT && words[at + 3] === END) {
      this.#at = at + 4;
      return { name, attributes, children: [cellAt(words, at + 1, this.#store) as string] };
    }
    // The array gets its exact length, because V8 reserves 17 slots for one that grows by `push`.
    const children: XmlElement["children"] = new Array(words[first + 2]);
    const keepsText = words[first + 3] === 1 || this.#keepsLayout;
    for (let count = 0; words[at] !== END; ) {
      if (words[at] === TEXT) {
        if (keepsText) children[count++] = cellAt(words, at + 1, this.#store) as string;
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
