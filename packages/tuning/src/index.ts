/** Compares split plans by simulating a cluster. */
export type { PlanSettings } from "./candidates.ts";
export { COLUMN_NOTE, columnsFor, describeStudy } from "./columns.ts";
export type { ComparedPlan } from "./figures.ts";
export { DEFAULT_MODEL, type Model, modelOf } from "./model.ts";
export { renderPage } from "./report/page.ts";
export { planWith, study } from "./study.ts";
export { survey } from "./survey.ts";
