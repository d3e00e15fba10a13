import { inspect } from "node:util";
import { describePlace, describeThrown, InputError, OptionError, type Place } from "@inputformat/core";

/** The ways a job can fail that are not its input's fault. */
export type JobErrorCode = "JOB_LOAD" | "JOB_THREW" | "WORKER_DIED" | "OUTPUT" | (string & {});

/** A job's own failure. What the job threw is the `cause`. */
export class JobError extends Error {
  override readonly name: string = "JobError";
  readonly code: JobErrorCode;

  constructor(code: JobErrorCode, message: string, cause?: unknown) {
    super(message, cause === undefined ? {} : { cause });
    this.code = code;
  }
}

/** The error for a step of a job that threw, at `place` in the input. */
export function jobThrew(step: string, thrown: unknown, place: Place = {}): JobError {
  const where = describePlace(place);
  const what = `The job's ${step} threw ${describeThrown(thrown)}. Mend the job, or catch the error in it.`;
  return new JobError("JOB_THREW", where ? `${where}: ${what}` : what, thrown);
}

export function lateEmit(): OptionError {
  return new OptionError(
    "emit() was called after its split had ended. Return or await the promise that calls it",
  );
}

/** Runs a step of a job, and says which one it was if it throws. */
export async function runStep<T>(step: string, run: () => T, place?: Place): Promise<Awaited<T>> {
  try {
    return await run();
  } catch (thrown) {
    throw isReported(thrown) ? thrown : jobThrew(step, thrown, place);
  }
}

/** Whether an error's message already says all that a user needs. */
export function isReported(error: unknown): error is InputError | JobError | OptionError {
  return error instanceof InputError || error instanceof JobError || error instanceof OptionError;
}

/** An error as plain data, since cloning drops its class and its own fields. */
export interface PackedError {
  name: string;
  message: string;
  stack?: string;
  fields: Record<string, unknown>;
  cause?: PackedError;
}

export function packError(thrown: unknown, depth = 0): PackedError {
  const error = thrown instanceof Error ? thrown : new Error(inspect(thrown));
  const isPlain = (value: unknown): boolean =>
    value instanceof Uint8Array || (Object(value) !== value && typeof value !== "symbol");
  const { name, message, stack, cause } = error;
  const fields = Object.fromEntries(Object.entries(error).filter(([, value]) => isPlain(value)));
  return {
    name,
    message,
    stack,
    fields,
    cause: cause && depth < 4 ? packError(cause, depth + 1) : undefined,
  };
}

export function unpackError({ name, message, stack, fields, cause: packed }: PackedError): Error {
  const cause = packed && unpackError(packed);
  const { code, reason } = fields as { code: string; reason: string };
  if (name === "InputError") return new InputError(code, reason, { ...fields, cause });
  if (name === "JobError") return new JobError(code, message, cause);
  if (name === "OptionError") return new OptionError(message);
  return Object.assign(new Error(message, cause && { cause }), fields, { name, stack });
}
