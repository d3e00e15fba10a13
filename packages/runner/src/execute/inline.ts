/** The executor for jobs that cannot leave the calling thread. */
import type { TaskResult } from "../job/outcome.ts";
import type { Executor, Task, TaskLink } from "./executor.ts";
import type { TaskRunner } from "./task.ts";

export class InlineExecutor implements Executor {
  readonly capacity = 1;
  readonly #runner: TaskRunner;
  readonly #linger: (() => Promise<void>) | undefined;

  /** Only a caller that owns the process can wait for its event loop, which `linger` does. */
  constructor(runner: TaskRunner, linger?: () => Promise<void>) {
    this.#runner = runner;
    this.#linger = linger;
  }

  async run(task: Task, link: TaskLink): Promise<TaskResult> {
    return this.#runner.run(task, link);
  }

  async finish(): Promise<void> {
    await this.#runner.close();
    await this.#linger?.();
  }

  close(): Promise<void> {
    return this.#runner.cancel();
  }
}
