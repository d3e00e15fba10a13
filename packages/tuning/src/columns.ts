/** The columns of a comparison's table, for the terminal and the report. */
import { countOf, formatSeconds, formatShare, formatSize } from "@inputformat/core";
import type { Engine } from "./engines/engine.ts";
import type { ComparedPlan, Setting } from "./figures.ts";
import { LOCALITIES, type Locality } from "./simulate.ts";

/** A column of the table of plans, for the terminal and the page alike. */
export interface Column {
  /** Says whether the figure is of the plan itself, simulated or measured. */
  group: "" | "simulated" | "measured";
  title: string;
  meaning: string;
  /** Gives `undefined` if the plan has no such figure. */
  cell(plan: ComparedPlan): string | undefined;
}

const byLevel = (shares: Record<Locality, number> | undefined): string | undefined =>
  shares && LOCALITIES.map((level) => Math.round(shares[level] * 100)).join("/");
const REUSE = "JVM reuse";

const COLUMNS: Column[] = [
  {
    group: "simulated",
    title: "finish",
    meaning: "When the last task ends.",
    cell: (plan) => formatSeconds(plan.simulatedSeconds),
  },
  {
    group: "",
    title: "splits",
    meaning: "How many ranges the input is cut into. One task reads each, and Spark calls them partitions.",
    cell: (plan) => String(plan.splits),
  },
  {
    group: "",
    title: "smallest",
    meaning: "The size of the smallest split.",
    cell: (plan) => formatSize(plan.smallest),
  },
  {
    group: "",
    title: "median",
    meaning: "The size of the middle split.",
    cell: (plan) => formatSize(plan.median),
  },
  {
    group: "",
    title: "largest",
    meaning: "The size of the largest split.",
    cell: (plan) => formatSize(plan.largest),
  },
  {
    group: "",
    title: "skew",
    meaning: "The most bytes that the splits ask of one host, over the mean. 1 is even.",
    cell: (plan) => plan.skew?.toFixed(2),
  },
  {
    group: "simulated",
    title: "tasks %",
    meaning: "The tasks that run on a host of their split / in the rack of one / elsewhere.",
    cell: (plan) => byLevel(plan.taskLocality),
  },
  {
    group: "simulated",
    title: "bytes %",
    meaning: "The bytes that tasks read from their own node / their own rack / another rack.",
    cell: (plan) => byLevel(plan.byteLocality),
  },
  {
    group: "simulated",
    title: "overhead",
    meaning:
      "The share of the slots' busy time that is not work on the bytes, such as start-up and opening files.",
    cell: (plan) => formatShare(plan.overhead),
  },
  {
    group: "simulated",
    title: REUSE,
    meaning: "When the last task ends if slots keep their JVMs.",
    cell: (plan) => formatSeconds(plan.simulatedSecondsWithReuse),
  },
  {
    group: "measured",
    title: "time",
    meaning: "Planning and reading for real, on one machine.",
    cell: ({ measuredSeconds: seconds }) => (seconds === undefined ? undefined : formatSeconds(seconds)),
  },
  {
    group: "measured",
    title: "records",
    meaning: "How many records that gave.",
    cell: (plan) => plan.records?.toString(),
  },
];

export const LOCALITY_NOTE =
  "tasks % and bytes % are node-local/rack-local/off-rack. Skew is the busiest host's bytes over the mean.";

export function columnsFor([first]: ComparedPlan[], { startsJvms }: Engine): Column[] {
  return COLUMNS.filter(({ title, cell }) => cell(first) !== undefined && (startsJvms || title !== REUSE));
}

/** The input and the cluster, in a sentence. */
export function describeStudy({ survey: { files, bytes, nodes, hasHosts }, model }: Setting): string {
  const cluster = hasHosts
    ? `on ${countOf(nodes.size, "node")} in ${countOf(new Set(nodes.values()).size, "rack")}`
    : `read by ${countOf(nodes.size, "node")}`;
  return `${countOf(files.length, "file")}, ${formatSize(bytes)}, ${cluster}, with ${countOf(model.slots, "slot")} each.`;
}
