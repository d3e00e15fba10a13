/** The messages between the thread executor and its workers. */
import { deserialize } from "node:v8";
import type { ErrorData } from "../job/errors.ts";
import type { Sources } from "../job/load.ts";
import type { Memo } from "../job/modules/memo.ts";
import { reportFromData, reportToData, toBytes } from "../job/outcome.ts";
import type { Survey, SurveySpec } from "../job/survey.ts";
import type { Counts, TaskEvent } from "./executor.ts";

/** A worker's first message. */
export interface Setup {
  spec: SurveySpec;
  /** Whether to say which files the job loads. */
  surveys: boolean;
  memo: Memo;
}

export type ToWorker =
  /** What the calling thread has loaded and been given. It comes before the first task, and again if it changes. */
  | { type: "context"; sources: Sources; secrets: object }
  /** A task goes as JSON, which is quicker than cloning for one of many parts. */
  | { type: "task"; task: string }
  | { type: "taken"; size: number }
  | { type: "finish" }
  | { type: "cancel" };

export type FromWorker =
  | EncodedEvent
  | { type: "progress"; counts: Counts }
  | { type: "done"; result: Uint8Array }
  | { type: "survey"; survey: Survey }
  /** With `isFatal`, the failure belongs to no task, and the worker takes no more. */
  | { type: "failed"; error: ErrorData; isFatal: boolean }
  /** A cancelled worker has started the job's `close`. */
  | { type: "closing" };

/** An event as bytes, whose size is what the worker is charged until the event is taken. */
export interface EncodedEvent {
  type: "bytes" | "values" | "event";
  bytes: Uint8Array;
}

export function encodeEvent(event: TaskEvent): EncodedEvent {
  if ("output" in event && !Array.isArray(event.output)) return { type: "bytes", bytes: event.output };
  if ("output" in event) return { type: "values", bytes: toBytes(event.output) };
  return { type: "event", bytes: toBytes("badRecord" in event ? reportToData(event) : event) };
}

export function decodeEvent({ type, bytes }: EncodedEvent): TaskEvent {
  if (type === "event") return reportFromData(deserialize(bytes));
  return {
    // Values are decoded on first use, so that those which wait are not promoted to V8's old generation.
    get output() {
      return type === "bytes" ? bytes : deserialize(bytes);
    },
  };
}
