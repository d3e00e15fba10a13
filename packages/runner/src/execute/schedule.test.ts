import { setImmediate as turn } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { runInOrder } from "./schedule.ts";

// With the clock stopped, the schedule never pauses to give way, so one turn starts every task.
vi.useFakeTimers({ toFake: ["Date"] });

/** Runs tasks that the test itself drives, through `started`. */
function schedule(count, { capacity = count, planError = undefined } = {}) {
  const [started, steps, totals, cancel] = [[], [], [], new AbortController()];
  const executor = {
    capacity,
    run: (_, link) => new Promise((resolve, reject) => started.push({ link, resolve, reject })),
  };
  async function* tasks() {
    for (let index = 0; index < count; index++) yield { index, bytes: 10 };
    if (planError) throw planError;
  }
  const ended = (async () => {
    for await (const step of runInOrder(executor, tasks(), cancel.signal, (counts) => totals.push(counts)))
      steps.push(step.output ?? `end ${step.result.records}`);
  })().catch((error) => error);
  return { started, steps, totals, ended, cancel };
}

test("steps come in plan order, whichever task is first, and a sender waits for its turn", async () => {
  const { started, steps, totals, ended } = schedule(2);
  await turn();
  const later = started[1].link.send({ output: "b" });
  started[1].resolve({ records: 2 });
  expect(await Promise.race([later, turn("waiting")])).toBe("waiting");
  await started[0].link.send({ output: "a" });
  started[0].resolve({ records: 1 });
  await ended;
  expect([steps, totals.at(-1)]).toEqual([["a", "end 1", "b", "end 2"], { records: 3, bytes: 20 }]);
});

test("no more tasks are under way than the executor's capacity", async () => {
  const { started } = schedule(5, { capacity: 2 });
  await turn();
  started[1].resolve({ records: 0 });
  await turn();
  expect(started).toHaveLength(2);
  started[0].resolve({ records: 0 });
  await expect.poll(() => started.length).toBe(4);
});

test("the error is the first in the plan, nothing after it is delivered, and all senders are released", async () => {
  const { started, steps, ended } = schedule(3);
  await turn();
  const sent = started[2].link.send({ output: "c" });
  started[1].reject("second");
  await turn();
  started[0].link.send({ output: "a" });
  started[0].reject("first");
  expect([await ended, steps, await sent]).toEqual(["first", ["a"], undefined]);
});

test("an error in planning comes after the tasks that were planned, and an abort at once", async () => {
  const planned = schedule(1, { planError: "no plan" });
  const aborted = schedule(1);
  await turn();
  planned.started[0].resolve({ records: 0 });
  aborted.cancel.abort("enough");
  expect([await planned.ended, planned.steps, await aborted.ended]).toEqual(["no plan", ["end 0"], "enough"]);
});
