// Makes many small log files, and shows what combining them does.
// usage: node examples/many-small-files.mjs [FILES] [REPORT.html]
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { comparePlans, TextInputFormat } from "inputformat";

const [count = "3000", report] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "logs-"));
try {
  for (let index = 0; index < Number(count); index++)
    writeFileSync(join(folder, `${index}.log`), "GET / 200\n".repeat(10));
  const { plans, advice, html } = await comparePlans(new TextInputFormat(), folder, {
    measure: true,
    html: Boolean(report),
  });
  console.table(plans, ["name", "splits", "simulatedSeconds", "measuredSeconds", "records"]);
  console.log(advice.join("\n"));
  if (report) writeFileSync(report, html);
} finally {
  rmSync(folder, { recursive: true });
}
