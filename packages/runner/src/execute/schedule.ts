/** Hands tasks to an executor, and puts what comes back into plan order. */
import { Pacer } from "@inputformat/core";
import type { TaskResult } from "../job/outcome.ts";
import { Condition } from "./condition.ts";
import type { Counts, TaskEvent, TaskLink } from "./executor.ts";

/** A task that has been handed out, with what it has sent so far. */
interface Slot {
  events: { event: TaskEvent; taken(): void }[];
  outcome?: { result: TaskResult } | { error: unknown };
}

/** Events are dropped from their slot in runs, since dropping each alone would move all the others. */
const LONGEST_RUN = 256;

/**
 * Runs tasks side by side, and yields their events and results in plan order. So the error that
 * it throws is the first in the input, and nothing that comes after that is delivered.
 *
 * `onCounts` gets the totals over all tasks, in any order of tasks.
 */
export async function* runInOrder<Task extends { bytes: number }>(
  executor: {
    readonly capacity: number;
    run(task: Task, link: Omit<TaskLink, "ask">): Promise<TaskResult>;
  },
  tasks: AsyncIterable<Task>,
  signal: AbortSignal,
  onCounts: (totals: Counts) => void,
): AsyncGenerator<TaskEvent | { result: TaskResult }> {
  const slots: Slot[] = [];
  const totals: Counts = { records: 0, bytes: 0 };
  const changed = new Condition();
  let planning: { error?: unknown } | undefined;
  let isOver = false;
  let hasNewCounts = false;

  function start(task: Task): void {
    const slot: Slot = { events: [] };
    let counted: Counts = { records: 0, bytes: 0 };
    const progress = (counts: Counts): void => {
      totals.records += counts.records - counted.records;
      totals.bytes += counts.bytes - counted.bytes;
      counted = counts;
      hasNewCounts = true;
      changed.notify();
    };
    const send = (event: TaskEvent): Promise<void> =>
      new Promise((taken) => {
        if (isOver) return taken();
        slot.events.push({ event, taken });
        changed.notify();
      });
    slots.push(slot);
    executor.run(task, { send, progress }).then(
      (result) => {
        slot.outcome = { result };
        progress({ records: result.records, bytes: task.bytes });
      },
      (error) => {
        slot.outcome = { error };
        changed.notify();
      },
    );
  }

  async function startAll(): Promise<void> {
    const pacer = new Pacer();
    try {
      for await (const task of tasks) {
        while (slots.length >= executor.capacity && !isOver) await changed.wait();
        if (pacer.isDue()) await pacer.pause();
        if (isOver) break;
        start(task);
      }
      planning = {};
    } catch (error) {
      planning = { error };
    }
    changed.notify();
  }

  startAll();
  signal.addEventListener("abort", changed.notify);
  try {
    while (true) {
      signal.throwIfAborted();
      if (hasNewCounts) onCounts({ ...totals });
      hasNewCounts = false;
      const head: Slot | undefined = slots[0];
      if (head?.events.length) {
        let delivered = 0;
        // The slot keeps the event until it is taken, so that ending early releases its sender.
        for (const { event, taken } of head.events) {
          signal.throwIfAborted();
          yield event;
          taken();
          if (++delivered % LONGEST_RUN === 0) break;
        }
        head.events.splice(0, delivered);
      } else if (head?.outcome) {
        if ("error" in head.outcome) throw head.outcome.error;
        yield head.outcome;
        slots.shift();
        changed.notify();
      } else if (!head && planning) {
        if ("error" in planning) throw planning.error;
        return;
      } else {
        await changed.wait();
      }
    }
  } finally {
    isOver = true;
    signal.removeEventListener("abort", changed.notify);
    for (const { events } of slots) for (const { taken } of events) taken();
    changed.notify();
  }
}
