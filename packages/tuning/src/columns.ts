/** The columns of a comparison's table, for the terminal and the report. */
import { countOf, formatSeconds, formatShare, formatSize } from "@inputformat/core";
import type { ComparedPlan } from "./figures.ts";
import { LOCALITIES, type Locality } from "./simulate.ts";
import type { Study } from "./study.ts";

/** A column of the table of plans, for the terminal and the page alike. */
export interface Column {
  /** Says whether the figure is of the plan itself, simulated or measured. */
  group: "" | "simulated" | "measured";
  title: string;
  cell(plan: ComparedPlan): string;
}

const byLevel = (shares: Record<Locality, number>): string =>
  LOCALITIES.map((level) => Math.round(shares[level] * 100)).join("/");

const COLUMNS: Column[] = [
  { group: "", title: "splits", cell: (plan) => String(plan.splits) },
  { group: "", title: "smallest", cell: (plan) => formatSize(plan.smallest) },
  { group: "", title: "median", cell: (plan) => formatSize(plan.median) },
  { group: "", title: "largest", cell: (plan) => formatSize(plan.largest) },
  { group: "", title: "skew", cell: (plan) => plan.skew.toFixed(2) },
  { group: "simulated", title: "tasks %", cell: (plan) => byLevel(plan.taskLocality) },
  { group: "simulated", title: "bytes %", cell: (plan) => byLevel(plan.byteLocality) },
  { group: "simulated", title: "overhead", cell: (plan) => formatShare(plan.overhead) },
  { group: "simulated", title: "finish", cell: (plan) => formatSeconds(plan.simulatedSeconds) },
  { group: "simulated", title: "JVM reuse", cell: (plan) => formatSeconds(plan.simulatedSecondsWithReuse) },
  { group: "measured", title: "time", cell: (plan) => formatSeconds(plan.measuredSeconds ?? 0) },
  { group: "measured", title: "records", cell: (plan) => String(plan.records) },
];

export const COLUMN_NOTE =
  "tasks % and bytes % are node-local/rack-local/off-rack. Skew is the busiest host's bytes over the mean.";

export function columnsFor(plans: ComparedPlan[]): Column[] {
  return COLUMNS.filter(({ group }) => group !== "measured" || plans[0].records !== undefined);
}

/** The input and the cluster, in a sentence. */
export function describeStudy({ survey: { files, bytes, nodes }, model }: Study): string {
  const cluster = `${countOf(nodes.size, "node")} in ${countOf(new Set(nodes.values()).size, "rack")}, with ${countOf(model.slots, "slot")} each`;
  return `${countOf(files.length, "file")}, ${formatSize(bytes)}, on ${cluster}.`;
}
