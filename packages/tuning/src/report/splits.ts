/** The files that each split of a plan holds. */
import { countOf, formatSize, partsOf, publicPath } from "@inputformat/core";
import type { Trial } from "../figures.ts";
import { lastOf } from "../simulate.ts";
import { type Split, sum } from "../survey.ts";
import { html, type Markup, shorten } from "./markup.ts";

/** How many splits and parts are listed for the default and the recommended plan, and for any other. A page's size must not grow with the input. */
const MAIN = { splits: 1000, parts: 2500 };
const OTHER = { splits: 100, parts: 300 };
const FEWEST_PARTS = 3;

/** The list of one plan's splits, to which its charts link. */
export class SplitList {
  readonly #trial: Trial;
  readonly #id: string;
  readonly #lengths: ReadonlyMap<string, number>;
  readonly #folder: string;
  readonly #limits: typeof MAIN;
  readonly #last: number | undefined;

  /** `folder` holds all the files, and `lengths` gives the length of each by its path. */
  constructor(trial: Trial, index: number, folder: string, lengths: ReadonlyMap<string, number>) {
    this.#trial = trial;
    this.#id = `plan${index}`;
    this.#lengths = lengths;
    this.#folder = folder;
    this.#limits = index === 0 || trial.plan.recommended ? MAIN : OTHER;
    this.#last = lastOf(trial.tasks)?.split;
  }

  /** The link to a split's entry, if it has one. */
  linkTo(index: number): Markup | undefined {
    return this.#isListed(index) ? html` href="#${this.#id}-split${index}"` : undefined;
  }

  /** A split's number, its whole size, and its file or how many parts it has. */
  describe(index: number): string {
    const split = this.#trial.splits[index];
    const parts = partsOf(split);
    return `split ${index}, ${formatSize(split.length)} ${parts.length === 1 ? `of ${this.nameOf(parts[0].path)}` : `in ${parts.length} parts`}`;
  }

  nameOf(path: string): string {
    return shorten(publicPath(path).slice(this.#folder.length), 80);
  }

  render(): Markup {
    const { splits, plan } = this.#trial;
    const listed = [...splits.entries()].filter(([index]) => this.#isListed(index));
    const isShort = sum(listed, ([, split]) => partsOf(split).length) <= this.#limits.parts;
    const most = isShort ? Infinity : Math.max(Math.floor(this.#limits.parts / listed.length), FEWEST_PARTS);
    const entry = ([index, split]: [number, Split]): Markup => {
      const parts = partsOf(split);
      const names = parts
        .slice(0, most)
        .map(
          ({ path, start, length }) =>
            this.nameOf(path) +
            (length === this.#lengths.get(path) ? "" : ` (${formatSize(length)} from byte ${start})`),
        );
      const hosts =
        split.hosts.length > 0 &&
        `, on ${split.hosts
          .slice(0, 3)
          .map((host) => shorten(host, 60))
          .join(", ")}${split.hosts.length > 3 ? ", …" : ""}`;
      return html`<dt id="${this.#id}-split${index}">split ${index} <span>${formatSize(split.length)}${hosts}</span></dt><dd>${names.join(", ")}${parts.length > most && `, and ${countOf(parts.length - most, "more part")}`}</dd>`;
    };
    const isPartial = listed.length < splits.length || !isShort;
    return html`<details class="files"><summary>The files of each split</summary>
<p class="quiet">Names start from ${shorten(this.#folder, 200)}${listed.length < splits.length && ` These are ${listed.length} of the ${splits.length} splits.`}${isPartial && plan.flags && " For them all, add --json to the command inputformat plan above."}</p>
<div class="list" tabindex="0" role="region" aria-label="The files of each split of ${plan.name}"><dl>${listed.map(entry)}</dl></div></details>`;
  }

  #isListed(index: number): boolean {
    return index < this.#limits.splits || index === this.#last;
  }
}
