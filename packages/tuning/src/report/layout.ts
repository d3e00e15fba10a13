/** Files, blocks, replicas and splits, to scale along the bytes of the input. */
import { countOf, formatSize, nameOf, partsOf, publicPath } from "@inputformat/core";
import type { Trial } from "../figures.ts";
import type { Survey } from "../survey.ts";
import { area, COLUMNS, chart, cover, html, type Markup, PLOT_WIDTH, rowLabel, shorten } from "./markup.ts";

const ROW = 22;
const NODE_ROW = 14;
const GAP = 4;
/** A row with more pieces than this is too crowded to draw them one by one. */
const MAX_PIECES = 200;
const CLOSE_UP_BLOCKS = 40;
const SPLIT_COLOURS = 6;

interface Piece {
  start: number;
  length: number;
  label: string;
  title: string;
  className: string;
}

/** One chart of the whole input and, if that is crowded, another of its start. */
export function layoutCharts(survey: Survey, trials: Trial[], nodes: string[]): Markup {
  const starts = new Map<string, number>();
  const blocks: (Piece & { hosts: string[] })[] = [];
  let next = 0;
  const files = survey.files.map(({ path, length }): Piece => {
    const start = next;
    next += length;
    starts.set(path, start);
    for (const [index, { offset, length: size, hosts }] of survey.blocks.get(path)?.entries() ?? []) {
      blocks.push({
        start: start + offset,
        length: size,
        hosts,
        label: size < length ? String(index) : "",
        title: `block ${index}`,
        className: "block",
      });
    }
    return { start, length, label: nameOf(path), title: publicPath(path), className: "file" };
  });
  const splitRows = trials.map(({ plan, splits }) => ({
    name: plan.name,
    count: countOf(splits.length, "split"),
    pieces: splits.flatMap((split, index) =>
      joinAdjacent(
        partsOf(split).map(({ path, start, length }) => ({ start: (starts.get(path) ?? 0) + start, length })),
      ).map(({ start, length }) => ({
        start,
        length,
        label: String(index),
        title: `split ${index}`,
        className: `s${index % SPLIT_COLOURS}`,
      })),
    ),
  }));

  function draw(title: string, end: number): Markup {
    const visible = <T extends Piece>(pieces: T[]): T[] =>
      pieces.filter(({ start, length }) => start < end && length > 0);
    const rows: Markup[] = [];
    let y = 0;
    const addRow = (label: string, height: number, body: Markup | Markup[]): void => {
      rows.push(html`${rowLabel(label, y, height)}${body}`);
      y += height + GAP;
    };
    const addPieces = (label: string, pieces: Piece[], count: string): void =>
      addRow(
        label,
        ROW,
        pieces.length > MAX_PIECES ? crowd(count, y) : pieces.map((piece) => box(piece, end, y, ROW)),
      );

    const shown = visible(blocks);
    addPieces("files", visible(files), countOf(files.length, "file"));
    addPieces("blocks", shown, countOf(blocks.length, "block"));
    y += GAP;
    for (const node of nodes) {
      const held = shown.filter(({ hosts }) => hosts.includes(node));
      const columns = new Float64Array(COLUMNS);
      for (const { start, length } of held) cover(columns, start / end, (start + length) / end);
      const boxes = (): Markup[] =>
        held.map((block) => box({ ...block, label: "", title: "", className: "replica" }, end, y, NODE_ROW));
      const track = html`<rect class="track" y="${y}" width="${PLOT_WIDTH}" height="${NODE_ROW}"/>`;
      addRow(
        `${survey.nodes.get(node)}/${node}`,
        NODE_ROW,
        html`${track}${shown.length > MAX_PIECES ? area("replica", columns, y, NODE_ROW) : boxes()}`,
      );
    }
    y += GAP;
    for (const { name, pieces, count } of splitRows) addPieces(name, visible(pieces), count);
    return chart(title, y, rows, (share) => formatSize(share * end));
  }

  const whole = draw("The whole input", survey.bytes || 1);
  if (blocks.length <= MAX_PIECES) return whole;
  const closeUp = `The first ${CLOSE_UP_BLOCKS} blocks`;
  return html`<h3>${closeUp}</h3>${draw(closeUp, blocks[CLOSE_UP_BLOCKS].start)}
<h3>The whole input</h3><p class="quiet">The height of a node's row is the share of the bytes there that it holds.</p>${whole}`;
}

function joinAdjacent(ranges: Pick<Piece, "start" | "length">[]): typeof ranges {
  const joined: typeof ranges = [];
  for (const range of ranges) {
    const last = joined.at(-1);
    if (last && last.start + last.length === range.start) last.length += range.length;
    else joined.push(range);
  }
  return joined;
}

function box(
  { start, length, label, title, className }: Piece,
  end: number,
  y: number,
  height: number,
): Markup {
  const x = (start / end) * PLOT_WIDTH;
  const width = Math.min((length / end) * PLOT_WIDTH, PLOT_WIDTH - x);
  const tip = title && html`<title>${shorten(title, 200)}, ${formatSize(length)}</title>`;
  const text =
    label &&
    label.length * 7 + 4 < width &&
    html`<text x="${x + width / 2}" y="${y + height / 2 + 4}" text-anchor="middle">${label}</text>`;
  return html`<rect class="${className}" x="${x}" y="${y}" width="${Math.max(width - 1, 0.5)}" height="${height}">${tip}</rect>${text}`;
}

function crowd(count: string, y: number): Markup {
  return html`<rect class="track" y="${y}" width="${PLOT_WIDTH}" height="${ROW}"/><text class="quiet" x="${PLOT_WIDTH / 2}" y="${y + ROW / 2 + 4}" text-anchor="middle">${count}, in pieces too small to draw</text>`;
}
