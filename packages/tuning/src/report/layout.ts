/** Files, blocks, replicas and splits, to scale along the bytes of the input. */
import { countOf, formatShare, formatSize, nameOf, partsOf } from "@inputformat/core";
import { busiestHost, type Trial } from "../figures.ts";
import { type Survey, sum } from "../survey.ts";
import { byteAxis, hostLabels, row, sampleOf, shareAxis, span } from "./chart.ts";
import { html, type Markup, shorten } from "./markup.ts";
import type { SplitList } from "./splits.ts";

/** A row with more boxes than this is too crowded to draw, and the chart shows only the start of the input. */
const MAX_BOXES = 120;
const CLOSE_UP_BOXES = 24;
const SPLIT_COLOURS = 6;

/** A range of the bytes of all the files, one after another. */
interface Range {
  start: number;
  length: number;
}

export function layoutCharts(survey: Survey, trials: Trial[], lists: SplitList[]): Markup {
  const starts = new Map<string, number>();
  let next = 0;
  const files = survey.files.map(({ path, length }) => {
    starts.set(path, next);
    next += length;
    return { start: next - length, length, path };
  });
  const blocks = files.flatMap(({ start, path }) =>
    (survey.blocks.get(path) ?? []).map(({ offset, length, hosts }, index) => ({
      start: start + offset,
      length,
      hosts,
      index,
      path,
    })),
  );
  const partsBefore = ({ splits }: Trial, end: number): (Range & { index: number })[] =>
    splits.flatMap((split, index) =>
      joinAdjacent(
        partsOf(split).map(({ path, start, length }) => ({
          start: (starts.get(path) ?? 0) + start,
          length,
          index,
        })),
      ).filter(({ start, length }) => start < end && length > 0),
    );
  const crowded = [files, blocks, partsBefore(trials[0], Infinity)]
    .map((ranges) => ranges.filter(({ length }) => length > 0))
    .filter(({ length }) => length > MAX_BOXES);
  const end =
    Math.min(
      survey.bytes,
      ...crowded.map((ranges) => ranges.sort((a, b) => a.start - b.start)[CLOSE_UP_BOXES].start),
    ) || 1;

  const shown = <T extends Range>(ranges: T[]): T[] =>
    ranges.filter(({ start, length }) => start < end && length > 0);
  const shownBlocks = shown(blocks);
  const box = (
    { start, length }: Range,
    className: string,
    label: string,
    title: string,
    link?: Markup,
  ): Markup =>
    html`<a class="box ${className}"${link} tabindex="-1" title="${title}" style="${span(start / end, (start + length) / end)}">${label}</a>`;
  const all = [...survey.nodes.keys()];
  const nodes = survey.hasHosts ? sampleOf(all, [busiestHost(blocks, survey).host]) : [];
  const label = hostLabels(survey);
  const nameIn = (path: string): string => lists[0].nameOf(path);

  const stored = [
    row(
      "files",
      shown(files).map((file) =>
        box(file, "file", shorten(nameOf(file.path), 24), `${nameIn(file.path)}, ${formatSize(file.length)}`),
      ),
    ),
    survey.hasHosts &&
      row(
        "blocks",
        shownBlocks.map((block) =>
          box(
            block,
            "block",
            String(block.index),
            `block ${block.index} of ${nameIn(block.path)}, ${formatSize(block.length)}`,
          ),
        ),
      ),
  ];
  const replicas = nodes.map((node) =>
    row(
      label(node),
      shownBlocks
        .filter(({ hosts }) => hosts.includes(node))
        .map(
          ({ start, length }) =>
            html`<i class="box replica" style="${span(start / end, (start + length) / end)}"></i>`,
        ),
      "thin",
    ),
  );
  const plans = trials.map((trial, number) => {
    const parts = partsBefore(trial, end);
    const list = lists[number];
    const title = ({ index, length }: (typeof parts)[number]): string =>
      list.describe(index) +
      (length < trial.splits[index].length ? `, of which ${formatSize(length)} is here` : "");
    return row(
      trial.plan.name,
      parts.length > MAX_BOXES
        ? html`<span class="quiet crowd">${countOf(parts.length, "part")}, too small to draw</span>`
        : parts.map((part) =>
            box(
              part,
              `s${part.index % SPLIT_COLOURS}`,
              String(part.index),
              title(part),
              list.linkTo(part.index),
            ),
          ),
    );
  });
  const isCloseUp = end < survey.bytes;
  const some =
    nodes.length < all.length
      ? `${nodes.length} of the ${all.length} nodes, with the one that holds most`
      : "each node";
  const held = nodes.map((node) => {
    const share = sum(blocks, ({ length, hosts }) => (hosts.includes(node) ? length : 0)) / survey.bytes;
    return row(
      label(node),
      html`<i class="box replica" style="${span(0, share)}"></i><span class="figure">${formatShare(share)}</span>`,
    );
  });
  return html`<p class="quiet">The files stand one after another, to scale along their bytes.${isCloseUp && ` This is the first ${formatSize(end)} of ${formatSize(survey.bytes)}.`}</p>
<div class="chart" role="group" aria-label="Files, blocks and splits">${stored}${nodes.length > 0 && html`<h3>The replicas on ${some}</h3>${replicas}`}
<h3>The splits of each plan, whose parts share a number and a colour</h3>${plans}${byteAxis(end)}</div>
${isCloseUp && nodes.length > 0 && html`<div class="chart" role="group" aria-label="Replicas over the whole input"><h3>Over the whole input, the share of the bytes that each node holds</h3>${held}${shareAxis()}</div>`}`;
}

function joinAdjacent<T extends Range>(ranges: T[]): T[] {
  const joined: T[] = [];
  for (const range of ranges) {
    const last = joined.at(-1);
    if (last && last.start + last.length === range.start) last.length += range.length;
    else joined.push(range);
  }
  return joined;
}
