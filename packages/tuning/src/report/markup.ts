/** Builds HTML in which all text stays text. */

/** Markup that is already safe. Anything else that enters a page is escaped. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

type Piece = Markup | string | number | false | undefined | Piece[];

/** A template in which strings stay text, and numbers are rounded to what a screen can show. */
export function html(literals: TemplateStringsArray, ...pieces: Piece[]): Markup {
  return new Markup(
    literals.reduce((source, literal, index) => source + render(pieces[index - 1]) + literal),
  );
}

function render(piece: Piece): string {
  if (piece instanceof Markup) return piece.source;
  if (Array.isArray(piece)) return piece.map(render).join("");
  if (typeof piece === "number") return String(Math.round(piece * 10) / 10);
  return piece ? piece.replace(/[&<>"']/g, (special) => `&#${special.charCodeAt(0)};`) : "";
}

/** Every chart has row labels to the left of a plot of this width. */
const LABEL_WIDTH = 150;
export const PLOT_WIDTH = 900;
/** Crowded rows are drawn as this many columns, so a page's size does not grow with the input. */
export const COLUMNS = 150;

/** A chart whose plot starts at x = 0, with ticks below it. */
export function chart(title: string, height: number, body: Piece, tickAt: (share: number) => string): Markup {
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) => {
    const [x, anchor] = [share * PLOT_WIDTH, share === 0 ? "start" : share === 1 ? "end" : "middle"];
    return html`<path class="tick" d="M${x} ${height}v5"/><text class="quiet" x="${x}" y="${height + 18}" text-anchor="${anchor}">${tickAt(share)}</text>`;
  });
  const box = html`${-LABEL_WIDTH} 0 ${LABEL_WIDTH + PLOT_WIDTH + 2} ${height + 24}`;
  return html`<div class="scroll"><svg viewBox="${box}" role="img" aria-label="${title}">${body}${ticks}</svg></div>`;
}

export function rowLabel(text: string, y: number, height: number): Markup {
  return html`<text x="-8" y="${y + height / 2 + 4}" text-anchor="end">${shorten(text, 21)}<title>${shorten(text, 200)}</title></text>`;
}

/** Keeps the end, which is where paths differ. */
export function shorten(text: string, most: number): string {
  return text.length > most ? `…${text.slice(text.length - most + 1)}` : text;
}

/** Adds how much of each column the range from `from` to `to` covers, given as shares of the plot. */
export function cover(columns: Float64Array, from: number, to: number, weight = 1): void {
  const [start, end] = [from * COLUMNS, Math.min(to, 1) * COLUMNS];
  for (let column = Math.floor(start); column < end; column++) {
    columns[column] += (Math.min(end, column + 1) - Math.max(start, column)) * weight;
  }
}

/** Fills each column of a row from the bottom, to a share of its height. */
export function area(className: string, columns: Float64Array, y: number, height: number): Markup {
  const steps = Array.from(
    columns,
    (share) => html`V${y + height * (1 - Math.min(share, 1))}h${PLOT_WIDTH / COLUMNS}`,
  );
  return html`<path class="${className}" d="M0 ${y + height}${steps}V${y + height}z"/>`;
}
