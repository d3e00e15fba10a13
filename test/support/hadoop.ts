import { readFileSync } from "node:fs";
import { join } from "node:path";
import { jsonLines } from "./cli.ts";
import { ROOT } from "./files.ts";

export const HADOOP = join(ROOT, "test/hadoop");

export const hadoopCases = (name) => jsonLines(readFileSync(join(HADOOP, `${name}.jsonl`), "utf8"));
