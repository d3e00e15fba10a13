import { type MessagePort, parentPort } from "node:worker_threads";
import { packError } from "./errors.ts";
import type { Task, TaskLink } from "./executor.ts";
import { type Host, type JobSpec, loadJob } from "./load.ts";
import { type FromWorker, pack, packEvent, type ToWorker } from "./protocol.ts";
import { unlessStuck } from "./stuck.ts";
import { placeOf, runTask } from "./task.ts";

/** A worker pauses when this many bytes that it sent are still waiting for their turn. */
const CREDIT = 12 * 2 ** 20;

/** How long a finished worker waits for timers and sockets that the job left open. */
const LINGER_MS = 300;

/** The main function of a worker thread. */
export function serveTasks(host: Host): void {
  const port = parentPort as MessagePort;
  port.once("message", (spec: JobSpec) => serveJob(host, port, spec));
}

function serveJob(host: Host, port: MessagePort, spec: JobSpec): void {
  const post = (message: FromWorker, transfer?: ArrayBuffer[]): void => port.postMessage(message, transfer);
  const loading = loadJob(host, spec);
  loading.catch(() => {});
  const cancel = new AbortController();
  let running = Promise.resolve();
  let owed = 0;
  let resume = (): void => {};

  const waitForCredit = async (): Promise<void> => {
    port.ref();
    while (owed > CREDIT && !cancel.signal.aborted) await new Promise<void>((resolve) => (resume = resolve));
    port.unref();
  };
  const link: TaskLink = {
    progress: (counts) => post({ type: "progress", counts }),
    async send(event) {
      const packed = packEvent(event);
      owed += packed.bytes.length;
      post(packed, packed.type === "lines" ? [packed.bytes.buffer as ArrayBuffer] : []);
      if (owed > CREDIT) await waitForCredit();
    },
  };

  async function run(task: Task): Promise<void> {
    try {
      // While a task runs, only its own work keeps the thread alive, so a stuck one shows.
      await waitForCredit();
      const work = loading.then((job) => runTask(job, task, link, { signal: cancel.signal }));
      const result = pack(await unlessStuck(work, placeOf(task.split)));
      owed += result.length;
      post({ type: "done", result });
    } catch (error) {
      post({ type: "failed", error: packError(error) });
    }
    port.ref();
  }

  /** Lets stray work show itself, and what the job printed get out, before the thread ends. */
  function finish(): void {
    port.unref();
    setTimeout(
      () => process.stdout.write("", () => process.stderr.write("", () => process.exit())),
      LINGER_MS,
    ).unref();
  }

  port.on("message", (message: ToWorker) => {
    if (message.type === "task") running = run(JSON.parse(message.task));
    if (message.type === "taken") owed -= message.size;
    if (message.type === "finish") finish();
    if (message.type === "cancel") {
      cancel.abort();
      running.then(() => process.exit());
    }
    resume();
  });
}
