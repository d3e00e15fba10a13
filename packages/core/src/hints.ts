/**
 * What a job or a command tells the planner besides the public options. The hints travel in the
 * options under a symbol, so they pass unchanged through a subclass that overrides a method.
 */
import type { FileStatus } from "./fs/file-system.ts";
import type { Input, PlanOptions } from "./interfaces.ts";

const HINTS = Symbol("hints");

export interface PlanHints {
  /** The files of this very `input`, if the caller has listed it already. */
  listed?: { input: Input; files: FileStatus[] };
  /** The real path of a folder to leave out of the listing: a job's own output. */
  outputFolder?: string;
  /** The size to cut by, for a plan whose options and format choose none. */
  splitSize?(files: FileStatus[]): number;
}

export function hintsOf(options: object): PlanHints {
  return (options as { [HINTS]?: PlanHints })[HINTS] ?? {};
}

export function withHints<Options extends PlanOptions>(options: Options, hints: PlanHints): Options {
  return { ...options, [HINTS]: { ...hintsOf(options), ...hints } };
}
