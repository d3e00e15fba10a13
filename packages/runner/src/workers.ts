/** Chooses where the tasks of a run go, once, and works out the identity of the code that they run. */
import { noticeOf, OptionError } from "@inputformat/core";
import type { Executor } from "./execute/executor.ts";
import type { ThreadPool } from "./execute/pool.ts";
import { surveyOnThread, ThreadExecutor } from "./execute/threads.ts";
import type { Host } from "./job/host.ts";
import { codeIdentity, hashOf, objectIdentity } from "./job/identity.ts";
import {
  isModule,
  type JobCode,
  type JobSpec,
  type LoadedJob,
  modulePath,
  moduleSpec,
  prepareJob,
} from "./job/load.ts";
import type { Survey, SurveySpec } from "./job/survey.ts";
import type { RunOptions } from "./options.ts";

export const NOT_SHARED =
  "With `redis`, the job must be a module, and the input files or URLs that every machine can open.";

/** A survey takes a fresh thread, so it is kept while the code stays the same, unless the params have had a part in it. */
const surveys = new WeakMap<JobCode, Survey>();

export class Workers {
  /** Left out if the job is to run in this thread. */
  executor: Executor | undefined;
  readonly #host: Host;
  readonly #spec: JobSpec;
  readonly #options: RunOptions;
  #survey: Promise<Survey> | undefined;

  constructor(host: Host, spec: JobSpec, options: RunOptions) {
    this.#host = host;
    this.#spec = spec;
    this.#options = options;
  }

  /** Reads the job's code, and starts the threads or the Redis connection, so that they load it while this thread does. */
  async start(isSmall: boolean, onFailure: (error: unknown) => void): Promise<JobCode> {
    const { params, format } = this.#spec;
    const { workers, fs, outFs, lentPath, redis, out, append, onNotice } = this.#options;
    const pool = this.#options.pool as ThreadPool | undefined;
    const spec = moduleSpec(this.#spec);
    const isPortable = !fs || fs.portable === true;
    if (redis !== undefined && !(spec && isPortable)) throw new OptionError(NOT_SHARED);
    const wantsThreads = redis === undefined && workers !== 0 && pool?.size !== 0;
    const threads =
      wantsThreads && spec && (isPortable || (lentPath !== undefined && !outFs))
        ? new ThreadExecutor(this.#host, spec, {
            threads: workers,
            pool,
            isSmall,
            stopsAtFailure: true,
            onNotice,
          })
        : undefined;
    this.executor = threads;
    if (wantsThreads && !threads && (workers ?? pool?.size ?? 1) > (pool ? 0 : 1))
      await this.#noticeOneThread();

    const code = await prepareJob(this.#host, this.#spec);
    const modules = spec ?? (format && { format: { ...format, module: modulePath(format.module) } });
    if (modules && (redis ?? (append ? undefined : out)) !== undefined)
      this.#survey = this.#startSurvey(modules, code, threads);
    else threads?.start(code);
    this.#survey?.catch(() => {});
    if (redis === undefined || !this.#survey) return code;
    const identity = this.#survey.then(({ sources, imported }) => codeIdentity(sources, imported, format));
    identity.catch(() => {});
    const { RedisExecutor } = await import("./execute/redis/executor.ts");
    this.executor = new RedisExecutor(redis, identity, params, { onFailure, onNotice });
    return code;
  }

  /** What an output folder knows the job by. */
  async identity({ steps }: LoadedJob): Promise<string> {
    const { job, format, home } = this.#spec;
    const survey = await this.#survey;
    return hashOf([
      survey && codeIdentity(survey.sources, survey.made, format),
      !isModule(job) && !home && objectIdentity(this.#host, [job, steps]),
    ]);
  }

  async #startSurvey(
    modules: SurveySpec,
    code: JobCode,
    threads: ThreadExecutor | undefined,
  ): Promise<Survey> {
    const known = surveys.get(code);
    threads?.start(code, !known);
    const survey = known ?? (await (threads?.survey() ?? surveyOnThread(this.#host, modules, code)));
    if (survey.made.length === survey.imported.length) surveys.set(code, survey);
    return survey;
  }

  async #noticeOneThread(): Promise<void> {
    const { workers, onNotice } = this.#options;
    const { job, home } = this.#spec;
    if (isModule(job)) return;
    const why = home
      ? "since other threads cannot open its input. Give it files on a portable file system"
      : "since workers cannot load a job object. Make it a module's default export, and add url: import.meta.url to it";
    const given = workers === undefined ? "a pool" : `${workers} workers`;
    await onNotice(noticeOf("ONE_THREAD", `The job was given ${given}, and runs in this thread ${why}.`, ""));
  }
}
