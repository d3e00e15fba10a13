/** Builds HTML in which all text stays text. */

/** Markup that is already safe. Anything else that enters a page is escaped. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

export type Fragment = Markup | string | number | false | null | undefined | Fragment[];

/** A template in which strings stay text, and numbers are rounded to what a screen can show. */
export function html(literals: TemplateStringsArray, ...fragments: Fragment[]): Markup {
  return new Markup(
    literals.reduce((source, literal, index) => source + render(fragments[index - 1]) + literal),
  );
}

function render(fragment: Fragment): string {
  if (fragment instanceof Markup) return fragment.source;
  if (Array.isArray(fragment)) return fragment.map(render).join("");
  if (typeof fragment === "number") return String(Math.round(fragment * 10) / 10);
  return fragment ? fragment.replace(/[&<>"']/g, (special) => `&#${special.charCodeAt(0)};`) : "";
}

/** A share as a length in CSS. */
export function percent(share: number): string {
  return `${Number((Math.min(Math.max(share || 0, 0), 1) * 100).toFixed(2))}%`;
}

/** Text whose flags, names and paths do not break at their hyphens. */
export function unbroken(text: string): Markup {
  return html`${text.split(/( +)/).map((word) => (word.includes("-") ? html`<span class="word">${word}</span>` : word))}`;
}

/** Commands that one click selects whole. */
export function commandBlocks(commands: string[] = []): Markup[] {
  return commands.map((command) => html`<pre tabindex="0"><code>${unbroken(command)}</code></pre>`);
}

/** Keeps the end, which is where paths differ. */
export function shorten(text: string, most: number): string {
  return text.length > most ? `…${text.slice(text.length - most + 1).toWellFormed()}` : text;
}
