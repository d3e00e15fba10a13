/** What each node does over the simulated time. */
import { formatSeconds } from "@inputformat/core";
import type { Trial } from "../figures.ts";
import { LOCALITIES, type SimulatedTask } from "../simulate.ts";
import { area, COLUMNS, chart, cover, html, type Markup, PLOT_WIDTH, rowLabel } from "./markup.ts";

const ROW = 20;
const GAP = 4;
/** With more tasks than this, or more slots in a row, a row shows shares of time and not tasks. */
const MAX_TASKS = 400;
const MAX_SLOTS = 5;

export function timeline({ plan, tasks }: Trial, nodes: string[], slots: number): Markup {
  const byNode = new Map(nodes.map((node): [string, SimulatedTask[]] => [node, []]));
  const shown = tasks.filter((task) => byNode.get(task.node)?.push(task));
  const draw = shown.length > MAX_TASKS || slots > MAX_SLOTS ? shares : boxes;
  const seconds = plan.simulatedSeconds || 1;
  const rows = [...byNode].map(([node, own], index) => {
    const y = index * (ROW + GAP);
    return html`${rowLabel(node, y, ROW)}<rect class="track" y="${y}" width="${PLOT_WIDTH}" height="${ROW}"/>${draw(own, y, seconds, slots)}`;
  });
  return chart(`Simulated tasks of the plan ${plan.name}`, nodes.length * (ROW + GAP), rows, (share) =>
    formatSeconds(share * seconds),
  );
}

function boxes(tasks: SimulatedTask[], y: number, seconds: number, slots: number): Markup[] {
  const [scale, height] = [PLOT_WIDTH / seconds, ROW / slots];
  return tasks.map(({ slot, locality, start, end, overhead }) => {
    const bar = (className: string, from: number, to: number): Markup =>
      html`<rect class="${className}" x="${from * scale}" y="${y + slot * height}" width="${Math.max((to - from) * scale, 1)}" height="${height - 1}"/>`;
    return html`${bar("overhead", start, start + overhead)}${bar(locality, Math.min(start + overhead, end - 3 / scale), end)}`;
  });
}

/** Stacks each locality, and overhead on top, by its share of the node's slots. */
function shares(tasks: SimulatedTask[], y: number, seconds: number, slots: number): Markup[] {
  const columns = new Float64Array(COLUMNS);
  const layers = LOCALITIES.map((level) => {
    for (const { locality, start, end, overhead } of tasks) {
      if (locality === level) cover(columns, (start + overhead) / seconds, end / seconds, 1 / slots);
    }
    return area(level, columns, y, ROW);
  });
  for (const { start, overhead, waited } of tasks)
    cover(columns, (start - waited) / seconds, (start + overhead) / seconds, 1 / slots);
  return [area("overhead", columns, y, ROW), ...layers.reverse()];
}
