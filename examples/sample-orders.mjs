// Writes a sample CSV whose notes hold line ends, quotes and text that looks like a row.
// usage: node examples/sample-orders.mjs FILE [ROWS]
import { writeFileSync } from "node:fs";

const CITIES = ["Oslo", "Lima", "Zürich", "Cairo"];
const NOTES = [
  "leave at the door",
  'ring twice,\nthen say ""parcel""',
  "pasted by mistake:\n7,Oslo,999999,not a row",
];

const [path, rows = "200000"] = process.argv.slice(2);
const row = (_, id) => `${id},${CITIES[id % 4]},${100 + (id % 1000)},"${NOTES[id % 3]}"\n`;
writeFileSync(path, `id,city,cents,note\n${Array.from({ length: Number(rows) }, row).join("")}`);
