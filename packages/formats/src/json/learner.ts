import { type Template, templateOf } from "./templates.ts";

const MOST_TEMPLATES = 8;
/** Learning costs about as much as parsing this many records. */
const MISSES_TO_LEARN = 64;

/** Decides when a record that matched no template becomes one. */
export class Learner {
  templates: Template[] = [];
  /** How many records have matched none since the last was learned. */
  misses = 0;
  /** With the room full, templates are learned anew after this many misses, and twice as many each time. */
  #missesToStartOver = 2 ** 13;

  /** The template that it has added for a valid record, if it is time for one. */
  learn(sample: string): Template | undefined {
    if (this.misses < MISSES_TO_LEARN) return undefined;
    if (this.templates.length === MOST_TEMPLATES) {
      if (this.misses < this.#missesToStartOver) return undefined;
      this.#missesToStartOver *= 2;
      this.templates = [];
    }
    const template = templateOf(sample);
    // A record that has no template is likely to have many like it.
    this.misses = template ? 0 : -16 * MISSES_TO_LEARN;
    if (template) this.templates.push(template);
    return template;
  }
}
