/** What the runner offers the package and the command line. */

export { type Pool, type PoolOptions, ThreadPool } from "./execute/pool.ts";
export type { JobWorker, WorkerOptions } from "./execute/redis/worker.ts";
export { serveTasks } from "./execute/worker.ts";
export { detach } from "./job/copy.ts";
export {
  defineJob,
  type EmitExtras,
  type FoldJob,
  type FoldKey,
  type InnerTaskContext,
  type Job,
  type MapJob,
  SEND_NOTICE,
  type TaskContext,
} from "./job/define.ts";
export { isReported, JobError, uncaught } from "./job/errors.ts";
export { unlessStuck } from "./job/event-loop.ts";
export type { Host } from "./job/host.ts";
export {
  type FormatSource,
  findModule,
  type JobSource,
  loadFormat,
  loadPlugins,
  muteModuleTypeWarning,
} from "./job/load.ts";
export type { CommandOptions, JobInput, JobOptions, JobProgress, JobSummary } from "./options.ts";
export { chooseOutput } from "./output/choice.ts";
export { listingHintsOf } from "./plan.ts";
export { JobRun } from "./run.ts";
