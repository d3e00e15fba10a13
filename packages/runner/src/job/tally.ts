/**
 * Adds up results in plan order: the pieces of a split, and the splits of a run. The calling thread and the
 * workers add pieces in this same way, so a fold has the same bits whoever decodes its input.
 */
import { Census } from "@inputformat/core";
import type { Job } from "./define.ts";
import { MergedFold } from "./fold.ts";
import type { Groups, TaskResult } from "./outcome.ts";

export class Tally {
  records = 0;
  /** The census is dropped if a result has records and no census, since it would then be incomplete. */
  census: Census | undefined = new Census();
  readonly counters: Map<string, number> = new Map();
  readonly #job: Job;
  #imports: TaskResult["imports"];
  /** Most splits are one unit, whose keys need no table of their own. */
  #first: Groups[] | undefined;
  #fold: MergedFold | undefined;

  constructor(job: Job) {
    this.#job = job;
  }

  get fold(): MergedFold {
    this.#fold ??= new MergedFold(this.#job);
    this.#fold.add(this.#first ?? []);
    this.#first = undefined;
    return this.#fold;
  }

  /** This calls the job's `reduce`, which may change the values of the result. */
  add({ records, counters = [], census, imports, groups }: TaskResult): void {
    this.records += records;
    for (const [name, sum] of counters) this.counters.set(name, (this.counters.get(name) ?? 0) + sum);
    if (census) this.census?.add(census);
    else if (records > 0) this.census = undefined;
    if (imports) this.#imports = { ...this.#imports, ...imports };
    if (groups && (this.#first ?? this.#fold)) this.fold.add(groups);
    else if (groups) this.#first = groups;
  }

  /** Adds another tally, which is then used up. The first one's table is taken as it is, which saves merging twice. */
  absorb(other: Tally): void {
    if (!this.#first && !this.#fold) [this.#fold, other.#fold] = [other.#fold, undefined];
    this.add(other.toResult());
  }

  toResult(): TaskResult {
    const groups = this.#fold?.toGroups() ?? this.#first;
    const counters = this.counters.size > 0 ? [...this.counters] : undefined;
    return { records: this.records, counters, census: this.census?.toData(), imports: this.#imports, groups };
  }
}
