import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { ROOT } from "./files.ts";

export const BIN = join(ROOT, "bin/inputformat.js");

/** Starts a program. `done` resolves to its status and what it printed. */
export function start(program, args, { input = "", ...options } = {}) {
  const child = spawn(program, args, options);
  child.stdin.on("error", () => {}).end(input);
  const done = Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]).then(
    ([[status], stdout, stderr]) => ({ status, stdout, stderr }),
  );
  return { child, done };
}

export const run = (program, args, options) => start(program, args, options).done;
export const cli = (args, options) => run(process.execPath, [BIN, ...args], options);

/** Runs the text of an ES module in a new process. */
export const script = (code, { flags = [], ...options } = {}) =>
  run(process.execPath, [...flags, "--input-type=module", "-e", code], { cwd: ROOT, ...options });

/** Runs a shell line in which `inputformat` is the built command. */
export const shell = (line, options) =>
  run(
    "bash",
    ["-eo", "pipefail", "-c", `inputformat() { "${process.execPath}" "${BIN}" "$@"; }\n${line}`],
    options,
  );

export const jsonLines = (lines) =>
  lines
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
