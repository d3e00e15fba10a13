// Streams one split from the middle of a CSV file, without reading the ones before it.
// usage: node examples/one-split.mjs FILE
import { CsvInputFormat } from "inputformat";

const format = new CsvInputFormat();
const splits = await format.getSplits(process.argv[2], { numSplits: 3 });

// A split is plain JSON, so this could happen in another process or on another machine.
const split = JSON.parse(JSON.stringify(splits[1]));
for await (const { key, value } of format.createRecordReader(split)) {
  console.log(`byte ${key}: ${JSON.stringify(value)}`);
}
