/** `inputformat run`, which runs a job module. */
import type { Command } from "commander";
import { addRunFlags, execute, type RunFlags } from "../execute.ts";
import { chooseJobFormat } from "../format-flags.ts";
import { resolveInput } from "../input-flags.ts";
import { addOutputFlags } from "../output-flags.ts";
import { addParamFlag, addPluginFlag } from "../plugins.ts";
import { notify } from "../report.ts";

type Params = Record<string, string>;

interface JobFlags extends RunFlags {
  param?: Params;
  redis?: string;
}

export function addRun(program: Command): void {
  const command = program
    .command("run")
    .summary("run a job on every core")
    .description('Run a job, and print its output, by default as JSON Lines: {"key","value"} after reduce.')
    .argument("<job>", "a .ts, .js or .mjs module whose default export is a job")
    .argument("[input...]", "files, folders or globs")
    .option(
      "-f, --format <name>",
      "read with this format, and not the job's own: a built-in one as it is by default, or a module or package",
    )
    .option("--redis <url>", "run on the workers of this job, through this Redis server")
    .addHelpText("after", "\nExample:\n  inputformat run sales.job.ts orders.csv --param city=Oslo")
    .action(async (job: string, paths: string[], flags: JobFlags) => {
      const input = await resolveInput(paths, flags);
      // An engine that deals a plan out to its tasks may leave some with nothing.
      if (!flags.out && !flags.outFile && Array.isArray(input.input) && input.input.length === 0)
        return notify("There are no splits to run.");
      const format = await chooseJobFormat(flags, input);
      await execute(job, input, flags, {
        params: flags.param,
        redis: flags.redis,
        format,
      });
    });
  addPluginFlag(
    addParamFlag(
      command,
      "pass a string to a job that takes parameters, and to a --format of your own (repeatable)",
    ),
  );
  addOutputFlags(addRunFlags(command), "print strings as plain lines");
}
