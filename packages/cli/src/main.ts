import { describeThrown, unlessStuck } from "@inputformat/inputformat/tooling";
import { Command } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { addCheck } from "./commands/check.ts";
import { addCompare } from "./commands/compare.ts";
import { addHdfs } from "./commands/hdfs.ts";
import { addPlan } from "./commands/plan.ts";
import { addCount, addRead } from "./commands/records.ts";
import { addRun } from "./commands/run.ts";
import { addWorker } from "./commands/worker.ts";
import { notify, report, speakFor } from "./report.ts";

const EXAMPLES = `
Examples:
  inputformat read orders.csv --values
  inputformat count 'exports/*.csv'
  inputformat run sales.job.ts orders.csv
  inputformat plan orders.csv --max-size 8M

Exit status: 0 done, 1 bad input or a failed job, 2 wrong usage.`;

const program = new Command("inputformat")
  .description("Read big files in exact splits, on every core.")
  .version(manifest.version)
  .addHelpText("after", EXAMPLES)
  .showHelpAfterError("Add --help to see the options and an example.")
  .exitOverride()
  .hook("preAction", (_, command) => speakFor(command));
for (const add of [addRead, addCount, addRun, addPlan, addCompare, addCheck, addHdfs, addWorker])
  add(program);

/** Exits outright, since a job's module may have left a timer or a socket open in this thread. */
function exit({ message, status }: { message?: string; status: number }): void {
  process.off("exit", refuseEarlyExit);
  if (message !== undefined) notify(message);
  process.stderr.write("", () => {
    // After a failure, nobody may be reading what is still queued.
    if (status === 0) process.stdout.write("", () => process.exit(status));
    else process.exit(status);
  });
}

function refuseEarlyExit(): void {
  notify("The job ended the process before its work was done. Remove any process.exit() from it.");
  process.exitCode = 1;
}

process.on("exit", refuseEarlyExit);
process.on("uncaughtException", (error) => {
  exit({
    message: `The job threw ${describeThrown(error)} outside its steps. Return or await every promise that it starts.`,
    status: 1,
  });
});
unlessStuck(program.parseAsync()).then(
  () => exit({ status: 0 }),
  (error) => exit(report(error)),
);
