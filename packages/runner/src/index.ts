export { isReported, JobError } from "./errors.ts";
export { detach } from "./fold.ts";
export { defineJob, type FoldJob, type FoldKey, type Job, type MapJob, type TaskContext } from "./job.ts";
export { type FormatSource, type Host, type JobSource, loadFormat } from "./load.ts";
export type * from "./options.ts";
export { type JobWorker, serveRuns, type WorkerOptions } from "./redis/worker.ts";
export { JobRun } from "./run.ts";
export { unlessStuck } from "./stuck.ts";
export { serveTasks } from "./worker.ts";
