/** What each node does over the simulated time. */
import { countOf, formatSeconds } from "@inputformat/core";
import { busiestHost, type Setting, type Trial } from "../figures.ts";
import { LOCALITIES, lastOf, type SimulatedTask } from "../simulate.ts";
import { sum } from "../survey.ts";
import { areas, COLUMNS, cover, hostLabels, key, row, sampleOf, span, timeAxis } from "./chart.ts";
import { html, type Markup, percent } from "./markup.ts";
import type { SplitList } from "./splits.ts";

/** With more tasks than this, or more slots in a row, a row shows shares of time and not tasks. */
const MAX_TASKS = 200;
const MAX_SLOTS = 8;
const BY_SOURCE = {
  node: "reads from its own node",
  rack: "from its own rack",
  offRack: "from another rack",
};

export function timeline(
  { plan, tasks, splits }: Trial,
  list: SplitList,
  { survey, model }: Setting,
): Markup | undefined {
  const last = lastOf(tasks);
  if (!last) return undefined;
  const all = [...survey.nodes.keys()];
  const active = new Set(tasks.map(({ node }) => node));
  const wanted = [last.node, busiestHost(splits, survey).host];
  const nodes = sampleOf(
    sampleOf(all, wanted).length < all.length ? all.filter((node) => active.has(node)) : all,
    wanted,
  );
  const byNode = new Map(nodes.map((node): [string, SimulatedTask[]] => [node, []]));
  for (const task of tasks) byNode.get(task.node)?.push(task);
  const isCrowded = sum(byNode.values(), ({ length }) => length) > MAX_TASKS || model.slots > MAX_SLOTS;
  const seconds = plan.simulatedSeconds || 1;

  function box(task: SimulatedTask, slots: number): Markup {
    const { start, end, split } = task;
    const [node, rack] = sourcesOf(task, survey.hasHosts);
    const place = `${span(start / seconds, end / seconds)};top:${percent((task.slot % slots) / slots)};height:${percent(1 / slots)}`;
    return html`<a class="task${task === last && " last"}"${list.linkTo(split)} tabindex="-1" title="${list.describe(split)}, ${formatSeconds(end - start)}" style="${place};--node-end:${percent(node)};--rack-end:${percent(node + rack)}"></a>`;
  }
  const label = hostLabels(survey);
  const rows = [...byNode].map(([node, own]) =>
    row(
      label(node),
      isCrowded
        ? shares(own, seconds, model.slots, survey.hasHosts)
        : own.map((task) => box(task, model.slots)),
      !isCrowded && model.slots > 3 ? "tall" : "",
    ),
  );
  const idle = all.length - active.size;
  const notes = [
    nodes.length < all.length &&
      `It shows ${nodes.length} of the ${all.length} nodes.${idle > 0 ? ` ${idle} of the others run no task.` : ""}`,
    isCrowded
      ? `The tasks are too many to draw, so a row's height shows how many of its node's ${countOf(model.slots, "slot")} are busy.`
      : "Each box is a task, and leads to its files.",
  ];
  return html`<p>The last task to finish reads <a${list.linkTo(last.split)}>${list.describe(last.split)}</a>. It runs on ${label(last.node)} for ${formatSeconds(last.end - last.start)}.</p>
${key({ ...(survey.hasHosts ? BY_SOURCE : { work: "a task" }), idle: "idle" })}
<div class="chart timeline" role="group" aria-label="Simulated tasks of the plan ${plan.name}">${row(html`<em>last task</em>`, box(last, 1), "apart")}${rows}${timeAxis(seconds)}</div>
<p class="quiet">This chart has a time scale of its own. ${notes.filter(Boolean).join(" ")}</p>`;
}

/**
 * The shares of a task's bytes by where they come from, in the order of `LOCALITIES`. They colour all of its time, since with small
 * files the reading itself is too short to see.
 */
function sourcesOf({ bytes, locality }: SimulatedTask, hasHosts: boolean): number[] {
  const total = sum(LOCALITIES, (level) => bytes[level]);
  return LOCALITIES.map((level) =>
    total > 0 ? bytes[level] / total : Number(level === (hasHosts ? locality : "node")),
  );
}

/** Stacks the sources by their shares of the node's slots, with the nearest at the bottom. */
function shares(tasks: SimulatedTask[], seconds: number, slots: number, hasHosts: boolean): Markup {
  const columns = new Float64Array(COLUMNS);
  const layers = LOCALITIES.map((name, level): [string, Float64Array] => {
    for (const task of tasks)
      cover(columns, task.start / seconds, task.end / seconds, sourcesOf(task, hasHosts)[level] / slots);
    return [name, columns.slice()];
  });
  // A layer that adds nothing is hidden behind the one before it.
  return areas(
    layers
      .filter(([, tops], index) => tops.some((top, at) => top > (layers[index - 1]?.[1][at] ?? 0)))
      .reverse(),
  );
}
