/** The HTML report of a comparison. */
import { formatSeconds, formatSize, publicPath } from "@inputformat/core";
import { COLUMN_NOTE, columnsFor, describeStudy } from "../columns.ts";
import { busiestHost, type ComparedPlan } from "../figures.ts";
import type { Model } from "../model.ts";
import type { Study } from "../study.ts";
import { layoutCharts } from "./layout.ts";
import { html, Markup, shorten } from "./markup.ts";
import { timeline } from "./timeline.ts";

const MAX_NODES = 12;

/** The three localities differ in lightness too, for eyes that do not tell their hues apart. */
const STYLE = new Markup(`
:root{color-scheme:light dark;--page:#fff;--ink:#1c2128;--quiet:#59636e;--track:#f0f2f5;--line:#d1d9e0;--mark:#e3f1e6;
--node:#2a6fbb;--rack:#f0b429;--offRack:#c8382d;--overhead:#b4bcc6;--replica:#7d93b2;--tint:82%}
@media(prefers-color-scheme:dark){:root{--page:#14181d;--ink:#e6edf3;--quiet:#9ba6b2;--track:#21272f;--line:#39424d;--mark:#1b3324;
--node:#4c94e0;--rack:#f3c74f;--offRack:#e5534b;--overhead:#59636e;--replica:#7189ab;--tint:30%}}
body{max-width:1100px;margin:2rem auto;padding:0 1rem;background:var(--page);color:var(--ink);font:15px/1.5 system-ui,sans-serif}
h2{margin:2rem 0 .3rem}h3{margin:1.2rem 0 .3rem;font-size:1rem}p{margin:.4rem 0;overflow-wrap:anywhere}
.verdict{padding:.7rem 1rem;background:var(--mark);border-radius:6px}.scroll{overflow-x:auto}
table{width:100%;border-collapse:collapse;font-size:14px;font-variant-numeric:tabular-nums;white-space:nowrap}
th,td{padding:.3rem .5rem;text-align:right;border-bottom:1px solid var(--line)}th:first-child{text-align:left}
thead th{vertical-align:bottom}.recommended{background:var(--mark)}small{display:block;font-weight:400}
.quiet,small{color:var(--quiet);fill:var(--quiet)}h3 .quiet{font-weight:400}
svg{display:block;width:100%;min-width:760px;font-size:12px;fill:var(--ink)}svg text{pointer-events:none}
.tick{stroke:var(--quiet)}.track{fill:var(--track)}.replica{fill:var(--replica)}
.file{fill:hsl(215 10% var(--tint))}.block{fill:hsl(215 35% var(--tint))}
${[30, 160, 280, 75, 200, 340].map((hue, index) => `.s${index}{fill:hsl(${hue} 55% var(--tint))}`).join("")}
${["node", "rack", "offRack", "overhead"].map((name) => `.${name}{fill:var(--${name});background:var(--${name})}`).join("")}
.key i{display:inline-block;width:.8em;height:.8em;margin:0 .35em 0 1em}.key i:first-child{margin-left:0}`);

/** One self-contained page, without scripts, whose size does not grow with the input. */
export function renderPage(study: Study): string {
  const { survey, model, trials, advice } = study;
  const all = [...survey.nodes.keys()];
  const { host: busiest } = busiestHost([...survey.blocks.values()].flat(), survey);
  const nodes = all.filter(
    (node, index) => node === busiest || index % Math.ceil(all.length / MAX_NODES) === 0,
  );
  const sample =
    nodes.length < all.length &&
    `The charts show ${nodes.length} of the ${all.length} nodes, with the one that holds most.`;
  const timelines = trials
    .toSorted((a, b) => Number(b.plan.recommended) - Number(a.plan.recommended))
    .map((trial) => {
      const { name, recommended, simulatedSeconds, flags } = trial.plan;
      const detail = [
        `${formatSeconds(simulatedSeconds)} simulated`,
        recommended && "recommended",
        flags.join(" "),
      ]
        .filter(Boolean)
        .join(" · ");
      return html`<h3>${name} <span class="quiet">${detail}</span></h3>${timeline(trial, nodes, model.slots)}`;
    });
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<title>Split plans compared</title><style>${STYLE}</style></head><body>
<h1>Split plans compared</h1>
<p class="quiet">${describeStudy(study)} The first is ${shorten(publicPath(survey.files[0].path), 200)}</p>
${advice.map((sentence, index) => html`<p class="${index === 0 && "verdict"}">${sentence}</p>`)}
<h2>Plans</h2>${planTable(trials.map(({ plan }) => plan))}<p class="quiet">${COLUMN_NOTE}</p>
<section id="layout"><h2>Files, blocks, replicas and splits</h2>
<p class="quiet">Drawn to scale along the bytes of the input. The parts of one split share a number and a colour. ${sample}</p>
${layoutCharts(survey, trials, nodes)}</section>
<section id="timelines"><h2>Simulated tasks on each node</h2>
<p class="key"><i class="node"></i>node-local<i class="rack"></i>rack-local<i class="offRack"></i>off-rack<i class="overhead"></i>overhead</p>
<p class="quiet">Each chart has its own time scale. Where tasks are too many to draw, a row shows how its node's time is shared.</p>
${timelines}</section>
<h2>The model</h2><p class="quiet">${describeModel(model)}</p>
</body></html>
`.source;
}

function planTable(plans: ComparedPlan[]): Markup {
  const columns = columnsFor(plans);
  const rows = plans.map(
    (plan) =>
      html`<tr class="${plan.recommended && "recommended"}"><th scope="row">${plan.name}${plan.recommended && " ✓"}</th>${columns.map(({ cell }) => html`<td>${cell(plan)}</td>`)}</tr>`,
  );
  const head = columns.map(({ group, title }) => html`<th scope="col"><small>${group}</small> ${title}</th>`);
  return html`<div class="scroll"><table><thead><tr><th>plan</th>${head}</tr></thead><tbody>${rows}</tbody></table></div>`;
}

function describeModel(model: Model): string {
  const rate = (bytes: number): string => `${formatSize(bytes)}/s`;
  return (
    `Heartbeats come every ${model.heartbeat} s. A task starts in ${model.startup} s, or ${model.reusedStartup} s with JVM reuse, ` +
    `which is ${model.jvmReuse ? "on" : "off"}, and opens a file in ${model.openCost} s. It reads ${rate(model.diskRate)} from its own disk, ` +
    `${rate(model.rackRate)} in its rack and ${rate(model.offRackRate)} from another, and processes ${rate(model.processRate)}.`
  );
}
