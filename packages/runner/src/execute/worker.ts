/** The program of a worker thread. It serves one run after another: it loads the job, runs its tasks, and closes it. */
import { type MessagePort, parentPort } from "node:worker_threads";
import { decodeBlockOf, type Notice } from "@inputformat/core";
import { toBytes } from "../job/clone.ts";
import { errorToData, JobError, uncaught } from "../job/errors.ts";
import { unlessStuck } from "../job/event-loop.ts";
import type { Host } from "../job/host.ts";
import { hidesFaults, Leftovers } from "../job/leftovers.ts";
import { type JobSpec, type LoadedJob, loadJob, muteModuleTypeWarning, prepareLoader } from "../job/load.ts";
import { Channel } from "./channel.ts";
import type { Task } from "./executor.ts";
import type { ToWorker } from "./protocol.ts";
import { Session } from "./session.ts";

/** The main function of a worker thread. */
export function serveTasks(host: Host): void {
  muteModuleTypeWarning();
  const port = parentPort as MessagePort;
  let run: ServedRun | undefined;
  /** The late emits of earlier runs, which are also thrown. */
  const strays = new WeakSet<object>();
  const onLateEmit = (error: JobError, from: ServedRun): void => {
    if (!run || from === run) {
      from.die(error);
    } else {
      strays.add(error);
      process.emitWarning(error);
      run.retireThread();
    }
  };
  port.on("message", (message: ToWorker) => {
    if (message.type === "open") run = new ServedRun(host, new Channel(port), message, onLateEmit);
    else if (message.type === "exit") exit();
    else run?.receive(message);
  });
  // Most jobs need the loader, and a new thread has time to spare.
  setImmediate(() => run ?? prepareLoader(host));
  process.on("exit", () => run?.channel.flush());
  // A job that has a handler of its own has chosen what to do.
  process.on("uncaughtException", (error, origin) => {
    if (process.listenerCount("uncaughtException") === 1 && !strays.has(error))
      run?.die(uncaught(error, origin));
  });
}

class ServedRun {
  readonly channel: Channel;
  readonly #host: Host;
  readonly #job: Promise<LoadedJob>;
  readonly #path: string | undefined;
  readonly #onLateEmit: (error: JobError) => void;
  readonly #cancel = new AbortController();
  #started: { job: LoadedJob; session: Session; leftovers: Leftovers } | undefined;
  #ending: Promise<void> | undefined;
  #hasEnded = false;
  #isReusable = true;

  constructor(
    host: Host,
    channel: Channel,
    opening: ToWorker & { type: "open" },
    onLateEmit: (error: JobError, from: ServedRun) => void,
  ) {
    this.channel = channel;
    this.#host = host;
    this.#path = opening.spec.job;
    this.#onLateEmit = (error) => onLateEmit(error, this);
    this.#job = this.#load(opening);
    this.#job.catch((error) => {
      // Node never evaluates again a module that has thrown.
      this.#isReusable = false;
      if (opening.surveys) this.die(error);
    });
  }

  receive(message: ToWorker): void {
    if (message.type === "task") this.#run(message);
    else if (message.type === "help") this.#help(message);
    else if (message.type === "finish" || message.type === "cancel") this.#end(message.type === "cancel");
    else this.channel.receive(message);
  }

  /** Lets this run finish, and makes it the thread's last. */
  retireThread(): void {
    this.#isReusable = false;
    if (this.#hasEnded) exit();
  }

  /** Fails the run for something that belongs to no task. */
  die(error: unknown): void {
    this.#isReusable = false;
    if (!this.#cancel.signal.aborted)
      this.channel.post({ type: "failed", error: errorToData(error), isFatal: true });
    if (this.#hasEnded) exit();
    else this.#end(true);
  }

  async #load({ spec, code, surveys }: ToWorker & { type: "open" }): Promise<LoadedJob> {
    if (!surveys) return loadJob(this.#host, spec as JobSpec, code);
    const { surveyJob } = await import("../job/survey.ts");
    const { job, ...survey } = await surveyJob(this.#host, spec, code);
    this.channel.post({ type: "survey", survey });
    // A thread that is given no params is sent no tasks either.
    return job as LoadedJob;
  }

  async #run({ task: text, piece, secrets }: ToWorker & { type: "task" }): Promise<void> {
    const { channel } = this;
    const task: Task = Object.assign(JSON.parse(text), { piece });
    if (secrets) this.#host.importSecrets(secrets);
    try {
      const result = await channel.whileWorking(async () => {
        await channel.waitForCredit();
        const job = await unlessStuck(this.#job);
        this.#cancel.signal.throwIfAborted();
        return this.#sessionFor(job).run(task, channel);
      });
      channel.postResult(toBytes(result));
    } catch (error) {
      if (error instanceof JobError && error.code === "OUT_OF_MEMORY") this.#isReusable = false;
      if (!this.#ending) channel.post({ type: "failed", error: errorToData(error), isFatal: false });
    }
  }

  async #help({ id, request }: ToWorker & { type: "help" }): Promise<void> {
    try {
      if ("block" in request)
        return this.channel.post({
          type: "helped",
          id,
          value: decodeBlockOf(request.extension, request.block),
        });
      const block = await this.#sessionFor(await this.#job).pack(request);
      this.channel.post({ type: "helped", id, value: block }, [block.bytes.buffer as ArrayBuffer]);
    } catch (error) {
      this.channel.post({ type: "helped", id, error: errorToData(error) });
    }
  }

  #sessionFor(job: LoadedJob): Session {
    if (this.#started) return this.#started.session;
    const leftovers = new Leftovers();
    const session = new Session(this.#host, job, { leftovers, onLateEmit: this.#onLateEmit });
    this.#started = { job, session, leftovers };
    return session;
  }

  #end(isCancelled: boolean): void {
    if (isCancelled) {
      this.#cancel.abort();
      this.channel.cancel();
    }
    this.#ending ??= this.channel
      // The port counts as open once the work is over.
      .whileWorking(() => this.#close().then(hidesFaults))
      .then((isKept) => {
        this.#hasEnded = true;
        this.channel.post({
          type: "ended",
          isReusable: this.#isReusable,
          keptFor: isKept ? this.#path : undefined,
        });
      });
  }

  /** After a cancellation, the calling thread stops this one if it takes too long. */
  async #close(): Promise<void> {
    const { channel } = this;
    const { signal } = this.#cancel;
    if (signal.aborted) await this.#started?.session.cancel();
    channel.post({ type: "closing" });
    signal.addEventListener("abort", () => channel.post({ type: "closing" }));
    // Node leaks the descriptor of a module that a thread is still reading when it exits.
    await unlessStuck(this.#job).catch(() => {
      this.#isReusable = false;
    });
    const error = await this.#started?.session.close().catch(errorToData);
    channel.post({ type: "closed", error: error || undefined });
    if (!this.#started) return;
    const { job, session, leftovers } = this.#started;
    const onNotice = (notice: Notice): void => channel.post({ type: "notice", notice });
    const isSound = !error && !session.isBusy && this.#isReusable;
    const isIdle = isSound && (await leftovers.wait(onNotice, signal).catch((busy) => this.die(busy)));
    // Without `open`, nothing would make again what `close` has undone.
    if (!isIdle || (job.steps.close && !job.steps.open)) this.#isReusable = false;
  }
}

/** Lets what the job has printed get out first. */
function exit(): void {
  process.stdout.write("", () => process.stderr.write("", () => process.exit()));
}
