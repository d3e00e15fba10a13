/** The messages between the thread executor and its workers. */
import type { BlockRequest, Notice } from "@inputformat/core";
import { fromBytes, toBytes } from "../job/clone.ts";
import type { ErrorData } from "../job/errors.ts";
import type { JobCode } from "../job/load.ts";
import { type Report, type ReportData, reportFromData, reportToData } from "../job/outcome.ts";
import type { Survey, SurveySpec } from "../job/survey.ts";
import type { Packing } from "../output/encoder.ts";
import type { Counts, Questions, Task, TaskEvent } from "./executor.ts";

/** A worker pauses when this many bytes that it sent are still waiting for their turn. */
export const CREDIT: number = 12 * 2 ** 20;

/** Work that a worker does between its batches and while it waits, so that a busy one can take it too: a block to decode or to pack. */
export type HelpRequest = { extension: string; block: BlockRequest } | Packing;

export type ToWorker =
  /** A run's first message. With `surveys`, the worker is to say which files the job loads. */
  | { type: "open"; spec: SurveySpec; code: JobCode; surveys: boolean }
  /** A task goes as JSON, which is quicker than cloning for one of many parts. The secrets come when they have changed. */
  | { type: "task"; task: string; piece: Task["piece"]; secrets: object | undefined }
  | { type: "answer"; id: number; value?: unknown; error?: ErrorData }
  | { type: "help"; id: number; request: HelpRequest }
  | { type: "taken"; size: number }
  | { type: "finish" }
  | { type: "cancel" }
  | { type: "exit" };

export type FromWorker =
  | EncodedEvents
  | { type: "survey"; survey: Survey }
  | { type: "progress"; counts: Counts }
  | { type: "question"; id: number; name: keyof Questions; args: unknown[] }
  | { type: "helped"; id: number; value?: unknown; error?: ErrorData }
  | { type: "done"; result: Uint8Array }
  /** With `isFatal`, the failure belongs to no task, and the worker takes no more. */
  | { type: "failed"; error: ErrorData; isFatal: boolean }
  /** These two come before and after the job's `close`. */
  | { type: "closing" }
  | { type: "closed"; error?: ErrorData }
  | { type: "notice"; notice: Notice }
  /** A run's last message. */
  | { type: "ended"; isReusable: boolean; keptFor: string | undefined };

/** Events as bytes, whose size is what the worker is charged until they are taken. */
export interface EncodedEvents {
  type: "bytes" | "values" | "events";
  bytes: Uint8Array;
}

export function encodeEvents(events: TaskEvent[]): EncodedEvents {
  const [first] = events;
  if (events.length > 1 || !("output" in first))
    return {
      type: "events",
      bytes: toBytes(events.map((event) => reportToData(event as Report))),
    };
  return Array.isArray(first.output)
    ? { type: "values", bytes: toBytes(first.output) }
    : { type: "bytes", bytes: first.output };
}

export function decodeEvents({ type, bytes }: EncodedEvents): TaskEvent[] {
  if (type === "events") return fromBytes<ReportData[]>(bytes).map(reportFromData);
  return [
    {
      // Values are decoded on first use, so that those which wait are not promoted to V8's old generation.
      get output() {
        return type === "bytes" ? bytes : fromBytes<unknown[]>(bytes);
      },
    },
  ];
}
