/** The messages between the thread executor and its workers. */
import { deserialize, serialize } from "node:v8";
import type { InputError } from "@inputformat/core";
import { JobError, type PackedError, packError, unpackError } from "./errors.ts";
import type { Counts, TaskEvent } from "./executor.ts";

/** A worker first gets its `JobSpec`. A task goes as JSON, which is quicker than cloning for one of many parts. */
export type ToWorker =
  { type: "task"; task: string } | { type: "taken"; size: number } | { type: "finish" } | { type: "cancel" };

export type FromWorker =
  | PackedEvent
  | { type: "progress"; counts: Counts }
  | { type: "done"; result: Uint8Array }
  | { type: "failed"; error: PackedError };

/** An event as bytes, whose size is what the worker is charged until the event is taken. */
export interface PackedEvent {
  type: "lines" | "badRecord" | "other";
  bytes: Uint8Array;
}

export function packEvent(event: TaskEvent): PackedEvent {
  if ("badRecord" in event) return { type: "badRecord", bytes: pack(packError(event.badRecord)) };
  return "output" in event && !Array.isArray(event.output)
    ? { type: "lines", bytes: event.output }
    : { type: "other", bytes: pack(event) };
}

export function unpackEvent({ type, bytes }: PackedEvent): TaskEvent {
  if (type === "badRecord") return { badRecord: unpackError(deserialize(bytes)) as InputError };
  return type === "lines" ? { output: bytes } : deserialize(bytes);
}

/** Unlike `postMessage`, this keeps a Buffer a Buffer, and copies only the bytes that it views. */
export function pack(value: unknown): Uint8Array {
  try {
    return serialize(value);
  } catch (error) {
    const what = `The job emitted a value that cannot leave its thread (${(error as Error).message})`;
    throw new JobError("JOB_THREW", `${what}. Emit plain data.`, error);
  }
}
