/** The bar chart of finish times, on one scale for all plans. */
import { countOf, formatSeconds } from "@inputformat/core";
import type { Trial } from "../figures.ts";
import { lastOf } from "../simulate.ts";
import { sum } from "../survey.ts";
import { key, timeAxis } from "./chart.ts";
import { html, type Markup, percent } from "./markup.ts";

const STAGES = { startup: "start-up", opening: "opening files", waiting: "waiting", work: "work" };

export function finishChart(trials: Trial[]): Markup {
  const slowest = Math.max(...trials.map(({ plan }) => plan.simulatedSeconds)) || 1;
  const bars = trials.map((trial, index) => {
    const { name, recommended, simulatedSeconds: seconds, splits } = trial.plan;
    const stages = Object.entries(stagesOf(trial)).filter(([, time]) => time > seconds * 1e-9) as [
      keyof typeof STAGES,
      number,
    ][];
    const label = ([stage, time]: (typeof stages)[number]): string =>
      `${STAGES[stage]} ${formatSeconds(time)}`;
    return html`<li class="${recommended && "recommended"}"><p><a href="#plan${index}">${name}</a>${recommended && html` <em>recommended</em>`}
<strong>${formatSeconds(seconds)}</strong> <span class="quiet">${countOf(splits, "task")}</span></p>
<div class="bar" role="img" aria-label="${stages.map(label).join(", ")}" style="width:${percent(seconds / slowest)}">${stages.map(
      (stage) =>
        html`<i class="${stage[0]}" title="${label(stage)}" style="width:${percent(stage[1] / seconds)}"></i>`,
    )}</div></li>`;
  });
  const shown = Object.entries(STAGES).filter(([stage]) =>
    trials.some((trial) => stagesOf(trial)[stage as "work"] > 0),
  );
  return html`${key(Object.fromEntries(shown))}<ol class="bars">${bars}</ol>${timeAxis(slowest)}`;
}

/** How the slot that finishes last spends its time, which adds up to the finish time. */
function stagesOf({ tasks }: Trial): Record<keyof typeof STAGES, number> {
  const last = lastOf(tasks);
  const own = tasks.filter(({ node, slot }) => node === last?.node && slot === last.slot);
  return {
    startup: sum(own, ({ startup }) => startup),
    opening: sum(own, ({ opening }) => opening),
    waiting: sum(own, ({ waited }) => waited),
    work: sum(own, ({ start, end, startup, opening }) => end - start - startup - opening),
  };
}
