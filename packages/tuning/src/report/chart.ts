/** The parts of a chart. They are HTML and not one picture, so that they fit any width while their text keeps its size. */
import { formatSize } from "@inputformat/core";
import type { Survey } from "../survey.ts";
import { type Fragment, html, type Markup, percent, shorten } from "./markup.ts";

/** Crowded rows are drawn as this many columns, so a page's size does not grow with the input. */
export const COLUMNS = 150;
/** An axis has at most this many ticks after 0, so that it fits a phone's screen. */
const MAX_TICKS = 4;
const MAX_NODES = 12;
const TIME_UNITS = [
  { name: "ms", seconds: 0.001, steps: [1, 2, 5, 10, 20, 50, 100, 200, 500] },
  { name: "s", seconds: 1, steps: [1, 2, 5, 10, 20, 30] },
  { name: "min", seconds: 60, steps: [1, 2, 5, 10, 20, 30] },
  {
    name: "h",
    seconds: 3600,
    steps: [1, 2, 5]
      .flatMap((step) => [1, 10, 100, 1e3, 1e4].map((power) => step * power))
      .sort((a, b) => a - b),
  },
];

export function row(label: Fragment, body: Fragment, className = ""): Markup {
  return html`<div class="row ${className}"><span class="label">${label}</span><div class="lane">${body}</div></div>`;
}

/** The style that places a box from one share of its lane to another. */
export function span(from: number, to: number): string {
  return `left:${percent(from)};width:${percent(Math.min(to, 1) - from)}`;
}

export function timeAxis(seconds: number): Markup {
  const choices = TIME_UNITS.flatMap((unit) => unit.steps.map((step) => ({ ...unit, step })));
  const {
    name,
    seconds: unit,
    step,
  } = choices.find((choice) => choice.step * choice.seconds * (MAX_TICKS + 1) > seconds) ?? {
    name: "s",
    seconds: 1,
    step: seconds,
  };
  return axis(seconds, step * unit, (index) => `${index * step} ${name}`);
}

export function byteAxis(bytes: number): Markup {
  const step = 2 ** Math.max(Math.floor(Math.log2(bytes / (MAX_TICKS + 1))) + 1, 0);
  return axis(bytes, step, (index) => formatSize(index * step));
}

export function shareAxis(): Markup {
  return axis(100, 25, (index) => `${25 * index}%`);
}

function axis(end: number, step: number, labelAt: (index: number) => string): Markup {
  const ticks = Array.from({ length: Math.floor(end / step) + 1 }, (_, index) => {
    const share = (index * step) / end;
    return html`<span class="${share > 0.9 && "last"}" style="left:${percent(share)}"><span>${index === 0 ? "0" : labelAt(index)}</span></span>`;
  });
  return html`<div class="axis" aria-hidden="true">${ticks}</div>`;
}

/** What the colours of a chart mean, by their classes. */
export function key(meanings: Record<string, string>): Markup {
  return html`<ul class="key">${Object.entries(meanings).map(([name, meaning]) => html`<li><i class="${name}"></i>${meaning}</li>`)}</ul>`;
}

/** Gives each host a label with its rack, and without the domain that they all share, as in `ip-10-0-1-13.eu-west-1.compute.internal`. */
export function hostLabels({ nodes, hasHosts }: Survey): (host: string) => Markup {
  const hosts = [...nodes.keys()];
  const showsRacks = hasHosts && new Set(nodes.values()).size > 1;
  let domain = /^[\d.]+$/.test(hosts[0]) ? "" : hosts[0].replace(/^[^.]*/, "");
  for (const host of hosts) while (!host.endsWith(domain)) domain = domain.replace(/^\.[^.]*/, "");
  return (host) =>
    html`<span title="${shorten(host, 200)}">${shorten(host.slice(0, host.length - domain.length), 60)}${showsRacks && html` <span class="quiet">${shorten(nodes.get(host) ?? "", 20)}</span>`}</span>`;
}

/** Up to `MAX_NODES` of the nodes, evenly spread and in their order, among them those that are `wanted`. */
export function sampleOf(nodes: string[], wanted: (string | undefined)[]): string[] {
  const stride = nodes.length > MAX_NODES ? Math.ceil(nodes.length / (MAX_NODES - wanted.length)) : 1;
  return nodes.filter((node, index) => index % stride === 0 || wanted.includes(node));
}

/** Adds how much of each column the range from `from` to `to` covers, given as shares of the lane. */
export function cover(columns: Float64Array, from: number, to: number, weight: number): void {
  const [start, end] = [Math.max(from, 0) * COLUMNS, Math.min(to, 1) * COLUMNS];
  for (let column = Math.floor(start); column < end; column++) {
    columns[column] += (Math.min(end, column + 1) - Math.max(start, column)) * weight;
  }
}

/** Fills each column of a lane from the bottom, to a share of its height. Later layers are in front. */
export function areas(layers: [className: string, columns: Float64Array][]): Markup {
  const paths = layers.map(([className, columns]) => {
    const tops = Array.from(columns, (share) => Math.round(30 * (1 - Math.min(share, 1))));
    const steps = tops.map((top, column) => top !== tops[column - 1] && `H${column}V${top}`);
    return html`<path class="${className}" d="M0 30${steps}H${COLUMNS}V30z"/>`;
  });
  return html`<svg viewBox="0 0 ${COLUMNS} 30" preserveAspectRatio="none" aria-hidden="true">${paths}</svg>`;
}
