// The benchmark job on one thread, with readRecords. usage: one-thread.mjs FORMAT FILE
import {
  CsvInputFormat,
  JsonInputFormat,
  readRecords,
  TextInputFormat,
  XmlInputFormat,
} from "../dist/index.js";

const sums = {};
const add = (city, cents) => {
  sums[city] = (sums[city] ?? 0) + Number(cents);
};
const addOrder = (order) => add(order.city, order.cents);
const textOf = (order, name) => order.children.find((child) => child.name === name).children[0];

const FORMATS = {
  text: [
    new TextInputFormat(),
    (line) => {
      const fields = line.split("\t");
      add(fields[3], fields[6]);
    },
  ],
  csv: [new CsvInputFormat(), addOrder],
  json: [new JsonInputFormat(), addOrder],
  xml: [new XmlInputFormat({ tag: "order" }), (order) => add(textOf(order, "city"), textOf(order, "cents"))],
};

const [format, visit] = FORMATS[process.argv[2]];
for await (const batch of readRecords(format, process.argv[3]).batches()) {
  for (const { value } of batch) visit(value);
}
console.log(JSON.stringify(sums));
