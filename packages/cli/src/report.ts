/** Words errors and notices for the command line, and chooses the exit status. */
import { constants } from "node:os";
import { inspect } from "node:util";
import { append, shellWord } from "@inputformat/core";
import { InputError, OptionError } from "@inputformat/inputformat";
import { isReported } from "@inputformat/runner";
import { type Command, CommanderError, type Option } from "commander";
import { PipeClosed } from "./stdout.ts";
import { printable } from "./table.ts";
import { writeMarker } from "./values.ts";

const FAILED = 1;
const WRONG_USAGE = 2;

/** A signal ended the command. */
export class Interrupted extends Error {
  readonly status: number;

  constructor(signal: string) {
    super(signal);
    this.status = 128 + constants.signals[signal as "SIGINT"];
  }
}

/** The flags of the running command, which messages name in place of options. */
let flagsByName = new Map<string, Option[]>();

export function speakFor({ options }: Command): void {
  flagsByName = new Map();
  for (const flag of options) append(flagsByName, flag.attributeName(), flag);
  flagsByName.set("maxBadRecords", flagsByName.get("maxBad") ?? []);
}

/** Writes a message to standard error. */
export function notify(message: string): void {
  process.stderr.write(`inputformat: ${printable(withFlags(message))}\n`);
}

/** The message, if any, and the exit status for what ended a command. */
export function report(error: unknown): { message?: string; status: number } {
  if (error instanceof CommanderError) return { status: WRONG_USAGE };
  if (error instanceof PipeClosed) return { status: 0 };
  if (error instanceof Interrupted)
    return { message: "Interrupted, so the output is incomplete.", status: error.status };
  if (!isReported(error)) return { message: inspect(error), status: FAILED };
  const isSkippable = error instanceof InputError && error.canBeSkipped && flagsByName.has("badRecords");
  return {
    message:
      error.message + (isSkippable ? " To set such records aside and go on, give --bad-records a file." : ""),
    status: error instanceof OptionError ? WRONG_USAGE : FAILED,
  };
}

/** Rewrites `name` and `name: value` as the command's flags. Options of a job's own format stay. */
export function withFlags(message: string): string {
  return message.replace(/`(\w+)(?:: ([^`]+))?`/g, (option, name: string, value?: string) => {
    const flag = flagsByName.get(name)?.find(({ negate }) => negate === (value === "false"));
    if (!flag?.long) return option;
    if (value === undefined || !flag.required) return flag.long;
    const text = /^"([^"\\]|\\["\\t]|\\u\w{4})*"$/.test(value) ? JSON.parse(value) : value;
    return `${flag.long} ${shellWord(name === "delimiter" ? writeMarker(text) : text)}`;
  });
}
