// What `npm start` runs: makes a CSV, shows its splits, and runs a job over them on threads.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { CsvInputFormat, runJob } from "inputformat";

const folder = mkdtempSync(join(tmpdir(), "inputformat-"));
const path = join(folder, "orders.csv");
try {
  execFileSync(process.execPath, [fileURLToPath(new URL("sample-orders.mjs", import.meta.url)), path]);
  console.log("Made orders.csv, in which two notes of every three span lines. Its splits:");
  const splits = await new CsvInputFormat().getSplits(path, { maxSize: 2 * 2 ** 20 });
  console.table(splits, ["start", "length"]);

  const { results, records } = await runJob(new URL("sales.job.ts", import.meta.url), splits);
  console.log(`sales.job.ts read ${records} records on worker threads. Cents by city:`);
  console.table([...results].map(([city, cents]) => ({ city, cents })));
} finally {
  rmSync(folder, { recursive: true });
}
