/** Starts worker threads. It imports little, so that a command can start one before it has loaded the rest. */
import { Worker } from "node:worker_threads";

let spare: Worker | undefined;

/** Starts the next thread early. Until it is taken, it does not keep the process alive. */
export function spawnAhead(entry: URL): void {
  spare = spawn(entry);
  spare.unref();
}

export function spawn(entry: URL): Worker {
  // Inherited flags such as --input-type would stop a worker from starting.
  const worker = spare ?? new Worker(entry, { execArgv: [], stdout: true, stderr: true });
  spare = undefined;
  worker.ref();
  return worker;
}
