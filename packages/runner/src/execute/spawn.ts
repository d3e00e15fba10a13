/** Starts worker threads. It imports little, so that a command can start one before it has loaded the rest. */
import { Worker } from "node:worker_threads";

let spare: Worker | undefined;

/** Starts the next thread early. Until it is taken, it does not keep the process alive. */
export function spawnAhead(entry: URL): void {
  const worker = spawn(entry);
  // If it dies unused, the thread that is started in its place reports why.
  const forget = (): void => {
    if (spare === worker) spare = undefined;
  };
  spare = worker.on("error", forget).on("exit", forget);
  worker.unref();
}

export function spawn(entry: URL): Worker {
  // Inherited flags such as --input-type would stop a worker from starting.
  const worker = spare ?? new Worker(entry, { execArgv: [], stdout: true, stderr: true });
  spare = undefined;
  worker.ref();
  return worker;
}
