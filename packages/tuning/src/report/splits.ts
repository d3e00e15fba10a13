/** The files that each split of a plan holds. */
import { countOf, formatSize, partsOf, publicPath, shellWord } from "@inputformat/core";
import type { Trial } from "../figures.ts";
import { type Split, sum } from "../survey.ts";
import { html, type Markup, shorten, unbroken } from "./markup.ts";

/** How many splits and parts are listed for the default and the recommended plan, and for any other. A page's size must not grow with the input. */
const MAIN = { splits: 1000, parts: 5000 };
const OTHER = { splits: 100, parts: 2500 };

/** The list of one plan's splits. It has those that the charts link to, and as many others as there is room for. */
export class SplitList {
  readonly #trial: Trial;
  readonly #id: string;
  readonly #lengths: ReadonlyMap<string, number>;
  readonly #folder: string;
  readonly #limits: typeof MAIN;
  readonly #linked = new Set<number>();

  /** `folder` holds all the files, and `lengths` gives the length of each by its path. */
  constructor(trial: Trial, index: number, folder: string, lengths: ReadonlyMap<string, number>) {
    this.#trial = trial;
    this.#id = `plan${index}`;
    this.#lengths = lengths;
    this.#folder = folder;
    this.#limits = index === 0 || trial.plan.recommended ? MAIN : OTHER;
  }

  /** The link to a split's entry. It must be asked for before `render`. */
  linkTo(index: number): Markup {
    this.#linked.add(index);
    return html` href="#${this.#id}-split${index}"`;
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
    const countAt = (index: number): number => partsOf(splits[index]).length;
    const listed = new Set(this.#linked);
    let room = this.#limits.parts - sum(listed, countAt);
    const most = room < 0 ? Math.floor(this.#limits.parts / listed.size) : Infinity;
    for (let index = 0; index < splits.length && listed.size < this.#limits.splits; index++) {
      if (!listed.has(index)) room -= countAt(index);
      if (room < 0) break;
      listed.add(index);
    }
    const entries = [...listed].sort((a, b) => a - b).map((index) => this.#entry(index, splits[index], most));
    const some = listed.size < splits.length && `These are ${listed.size} of the ${splits.length} splits. `;
    const rest =
      (some || most < Infinity) &&
      `To list every file of every split, run compare again with --splits-of ${shellWord(plan.name)}`;
    // A link to a split scrolls what is above the list out of sight, so the way to the rest stands below it.
    return html`<details class="files"><summary>The files of each split</summary>
<p class="quiet">Names start from ${shorten(this.#folder, 200) || "the top"}.</p>
<div class="list" tabindex="0" role="region" aria-label="The files of each split of ${plan.name}"><dl>${entries}</dl></div>
${rest && html`<p class="quiet">${some}${unbroken(rest)}</p>`}</details>`;
  }

  #entry(index: number, split: Split, most: number): Markup {
    const parts = partsOf(split);
    const names = parts
      .slice(0, most)
      .map(
        ({ path, start, length }) =>
          this.nameOf(path) +
          (length === this.#lengths.get(path) ? "" : ` (${formatSize(length)} from byte ${start})`),
      );
    const first = split.hosts.slice(0, 3).map((host) => shorten(host, 60));
    const hosts = first.length > 0 && `, on ${first.join(", ")}${split.hosts.length > 3 ? ", …" : ""}`;
    return html`<dt id="${this.#id}-split${index}">split ${index} <span>${formatSize(split.length)}${hosts}</span></dt><dd>${names.join(", ")}${parts.length > most && `, and ${countOf(parts.length - most, "more part")}`}</dd>`;
  }
}
