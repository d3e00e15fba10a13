/** The HTML report of a comparison. */
import { countOf, formatSeconds, formatSize } from "@inputformat/core";
import type { Finding } from "../advice.ts";
import { type Column, columnsFor, describeStudy, LOCALITY_NOTE } from "../columns.ts";
import { planCommands } from "../commands.ts";
import type { ComparedPlan, Trial } from "../figures.ts";
import type { Study } from "../study.ts";
import { commonFolder } from "../survey.ts";
import { finishChart } from "./finish.ts";
import { layoutCharts } from "./layout.ts";
import { commandBlocks, html, type Markup, unbroken } from "./markup.ts";
import { SplitList } from "./splits.ts";
import { STYLE } from "./style.ts";
import { timeline } from "./timeline.ts";

const TERMS = {
  "min, max": "A plan whose splits are at least, or at most, that size.",
  slot: "Room for one task at a time on a node, such as a core.",
  "start-up": "Launching a task, before it reads anything.",
  "opening files": "A fixed cost for each file, or part of one, that a task reads.",
  work: "Reading the bytes and processing them.",
};
const HEARTBEAT_TERMS = { waiting: "A free slot gets its next task only when its node next reports in." };
const PLAN_TERMS = {
  combine: "A plan that packs several files or blocks into each split, until it has reached that size.",
  "open cost":
    "A plan in which Spark counts each file as that many bytes more, so that a lower one packs more files together.",
};
const HOST_TERMS = {
  block: "A cluster stores a file as blocks of one size.",
  replica:
    "One copy of a block, on one node. Nodes stand in racks, and reading from another rack is slowest.",
};

/** One self-contained page, without scripts, whose size does not grow with the input. */
export function renderPage(study: Study): string {
  const { survey, engine, trials, advice } = study;
  const plans = trials.map(({ plan }) => plan);
  const columns = columnsFor(plans, engine);
  const folder = commonFolder(survey);
  const lengths = new Map(survey.files.map(({ path, length }) => [path, length]));
  const lists = trials.map((trial, index) => new SplitList(trial, index, folder, lengths));
  // A list has every split that a chart links to, so the charts come first.
  const layout = layoutCharts(survey, trials, lists);
  const terms = Object.entries({
    ...Object.fromEntries(columns.map(({ title, meaning }) => [title, meaning])),
    ...Object.fromEntries(
      Object.entries(PLAN_TERMS).filter(([term]) => plans.some(({ name }) => name.startsWith(term))),
    ),
    ...TERMS,
    ...(study.model.heartbeat > 0 && HEARTBEAT_TERMS),
    ...(survey.hasHosts && HOST_TERMS),
  });
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<title>Split plans compared</title><style>${STYLE}</style></head><body><main>
<h1>Split plans compared in ${engine.title}</h1>
<p class="quiet">${describeStudy(study)}</p>
<section id="advice" aria-label="Advice">${advice.map(finding)}</section>
<section id="finish"><h2>When the job finishes</h2>
<p class="quiet">Simulated, on one scale. Each bar shows how the slot that finishes last spends its time.</p>${finishChart(trials)}</section>
<section id="plans"><h2>Each plan</h2>${trials.map((trial, index) => planSection(trial, index, lists[index], study))}</section>
<section id="figures"><h2>The figures</h2>${planTable(plans, columns)}</section>
<section id="layout"><h2>How each plan cuts the files</h2>${layout}</section>
<section id="terms"><h2>Terms</h2><dl class="terms">${terms.map(([term, meaning]) => html`<div><dt>${term}</dt><dd>${meaning}</dd></div>`)}</dl></section>
<section id="model"><h2>The model</h2><p>${engine.modelled}</p><p>${describeModel(study)}</p></section>
</main></body></html>
`.source;
}

/** The commands stand right after the first sentence, since they are what a reader has come for. */
function finding({ text, commands }: Finding): Markup {
  const [, verdict = text, reasons] = (commands && /^(.*?[.:]) (.*)$/s.exec(text)) ?? [];
  return html`<div class="finding"><p>${unbroken(verdict.replace(/:$/, "."))}</p>${commandBlocks(commands)}${reasons && html`<p>${unbroken(reasons[0].toUpperCase() + reasons.slice(1))}</p>`}</div>`;
}

/** The bar chart links to an element inside the `details`, so that a browser opens the plan. */
function planSection(trial: Trial, index: number, list: SplitList, study: Study): Markup {
  const { name, recommended, simulatedSeconds, splits, engineSettings } = trial.plan;
  return html`<details class="plan"${(recommended || index === 0) && html` open`}>
<summary><strong>${name}</strong> ${recommended && html`<em>recommended</em> `}<span class="quiet">${formatSeconds(simulatedSeconds)}, ${countOf(splits, "task")}</span></summary>
<div id="plan${index}">${Object.keys(engineSettings).length === 0 && html`<p>${study.engine.title} needs no settings for this plan.</p>`}
${commandBlocks(planCommands(trial.plan, study.engine, study.source))}${timeline(trial, list, study)}${list.render()}</div></details>`;
}

function planTable(plans: ComparedPlan[], columns: Column[]): Markup {
  const rows = plans.map(
    (plan) =>
      html`<tr class="${plan.recommended && "recommended"}"><th scope="row">${plan.name}${plan.recommended && " ✓"}</th>${columns.map(({ title, cell }) => html`<td data-label="${title}">${cell(plan)}</td>`)}</tr>`,
  );
  const head = columns.map(
    ({ group, title, meaning }) =>
      html`<th scope="col" title="${meaning}"><small>${group}</small> ${title}</th>`,
  );
  return html`<table><thead><tr><th scope="col">plan</th>${head}</tr></thead><tbody>${rows}</tbody></table>
<p class="quiet">✓ is recommended. Finish times and shares are simulated. ${plans[0].skew !== undefined && LOCALITY_NOTE} The <a href="#terms">terms</a> are explained below.</p>`;
}

function describeModel({ model, engine, survey }: Study): string {
  const rate = (bytes: number): string => `${formatSize(bytes)}/s`;
  const reading = survey.hasHosts
    ? `${rate(model.diskRate)} from its own disk, ${rate(model.rackRate)} in its rack and ${rate(model.offRackRate)} from another`
    : rate(model.rackRate);
  const reuse = engine.startsJvms
    ? `, or ${model.reusedStartup} s with JVM reuse, which is ${model.jvmReuse ? "on" : "off"},`
    : "";
  const heartbeats = model.heartbeat > 0 ? `Nodes report in every ${model.heartbeat} s. ` : "";
  return `${heartbeats}A task starts in ${model.startup} s${reuse} and opens a file in ${model.openCost} s. It reads ${reading}, and processes ${rate(model.processRate)}.`;
}
