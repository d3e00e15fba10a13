/** The calls of `map` that a job with `concurrency` has under way. Each has its own `emit`, whose values wait for their record's turn. */
import type { InputRecord } from "@inputformat/core";
import { Copier } from "../job/copy.ts";
import type { AnyEmit, Job } from "../job/define.ts";
import { atMost } from "../job/event-loop.ts";
import { type Collector, checkCount } from "./collector.ts";
import { Condition } from "./condition.ts";
import { CLOSE_GRACE_MS } from "./executor.ts";
import type { Site } from "./sites.ts";

/** For each call that may be under way, this many may wait for a slow one before them. */
const AHEAD = 16;

export class Calls {
  readonly #job: Job;
  readonly #state: unknown;
  readonly #collector: Collector;
  readonly #afterRecord: (site: Site) => Promise<void>;
  readonly #copier: Copier;
  readonly #changed = new Condition();
  readonly #underWay = new Set<Promise<unknown>>();
  /** The last of the steps that run in the order of the input, and how many have not ended. */
  #last: Promise<void> = Promise.resolve();
  #waiting = 0;
  #hasFailed = false;

  /** `afterRecord` is called once the collector has all that a record gave. */
  constructor(job: Job, state: unknown, collector: Collector, afterRecord: (site: Site) => Promise<void>) {
    this.#job = job;
    this.#state = state;
    this.#collector = collector;
    this.#afterRecord = afterRecord;
    this.#copier = new Copier(
      job.reduce ? "fold" : job.output && "encode" in job.output ? "encoder" : "output",
    );
  }

  /** Waits until there is room for a call or a step. It gives `false` if one has failed, and `end` then throws. */
  async hasRoom(): Promise<boolean> {
    const most = this.#job.concurrency as number;
    while (!this.#hasFailed && (this.#underWay.size >= most || this.#waiting >= AHEAD * most))
      await this.#changed.wait();
    return !this.#hasFailed;
  }

  start(record: InputRecord<unknown, unknown>, site: Site): void {
    const collector = this.#collector;
    const emitted: (() => void)[] = [];
    let isOver = false;
    const note = (step: () => void): void => void (isOver ? collector.onLateEmit() : emitted.push(step));
    const emit: AnyEmit = Object.assign(
      (...values: unknown[]) => {
        const [first, second] = values
          .slice(0, this.#job.reduce ? 2 : 1)
          .map((value) => this.#copier.copy(value));
        note(() => collector.add(first, second, values.length));
      },
      {
        count(name: string, amount?: number) {
          checkCount(name, amount);
          note(() => collector.count(name, amount));
        },
        reject: (reason: unknown) => note(() => collector.reject(reason)),
      },
    );
    const end = (outcome?: { thrown: unknown }): typeof outcome => {
      isOver = true;
      this.#hasFailed ||= outcome !== undefined;
      this.#underWay.delete(call);
      this.#changed.notify();
      return outcome;
    };
    const call: Promise<ReturnType<typeof end>> = new Promise((resolve) =>
      resolve(this.#job.map(record, emit, this.#state)),
    ).then(
      () => end(),
      (thrown) => end({ thrown }),
    );
    this.#underWay.add(call);
    this.inTurn(async () => {
      const outcome = await call;
      try {
        for (const step of emitted) step();
        await collector.release();
        if (outcome) throw outcome.thrown;
      } catch (thrown) {
        throw await site.threw(thrown);
      }
      await this.#afterRecord(site);
    });
  }

  /** Runs a step after all that the records so far have given, unless one of those fails. */
  inTurn(step: () => Promise<void>): void {
    this.#waiting++;
    this.#last = this.#last.then(step);
    this.#last
      .then(
        () => this.#waiting--,
        () => (this.#hasFailed = true),
      )
      .then(this.#changed.notify);
  }

  /** Waits for all, and throws the first failure in the order of the input. The calls after that get some time to end. */
  async end(): Promise<void> {
    try {
      await this.#last;
    } finally {
      if (this.#underWay.size > 0) await atMost(CLOSE_GRACE_MS, Promise.all(this.#underWay));
    }
  }
}
