// The benchmark's inputs: the same kind of orders in each format, made from a seed.
import { execFileSync } from "node:child_process";
import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { below, reseed } from "./random.mjs";
import { UNEVEN } from "./uneven.mjs";
import { workbookOf } from "./workbook.mjs";

const CITIES = "Oslo Lima Cairo Tokyo Zürich Lagos Austin Perth Quito Delhi Kraków Seoul".split(" ");
const WORDS =
  "leave at door call before noon fragile gift wrap second floor café back gate 请轻放 thanks".split(" ");
const COLUMNS = ["id", "time", "customer", "city", "sku", "quantity", "cents", "paid", "note"];

const words = (count) => Array.from({ length: count }, () => WORDS[below(WORDS.length)]).join(" ");
const plainNote = () => words(3 + below(10));

/** One note in five holds what defeats a reader that cuts at the next line end. */
function awkwardNote() {
  if (below(5) > 0) return plainNote();
  return `${plainNote()}, "${words(2)}"\n7,2026-01-01T00:00:00Z,c1,Oslo,S-1,1,100,true,},{ <order>`;
}

function order(id, note) {
  return {
    id,
    time: new Date(1767225600000 + id * 1000).toISOString().replace(".000", ""),
    customer: `c${below(1e6)}`,
    city: CITIES[below(CITIES.length)],
    sku: `S-${below(1e5)}`,
    quantity: 1 + below(9),
    cents: below(50000),
    paid: below(2) === 0,
    note,
  };
}

const head = `${COLUMNS}\n`;
const csvRow = (o, note) => `${Object.values({ ...o, note })}\n`;
const quotedRow = (o, quote) => csvRow(o, `"${o.note.replaceAll('"', quote)}"`);

const xmlOrder = ({ id, note, ...rest }) => {
  const fields = Object.entries(rest).map(([name, value]) => `<${name}>${value}</${name}>`);
  return `  <order id="${id}">${fields.join("")}<note>${note.includes("<") ? `<![CDATA[${note}]]>` : note}</note></order>\n`;
};
const xml = { head: '<?xml version="1.0" encoding="UTF-8"?>\n<orders>\n', tail: "</orders>\n" };

function lengthPrefixed(o) {
  const bytes = Buffer.from(`    ${JSON.stringify(o)}`);
  bytes.writeUInt32BE(bytes.length - 4);
  return bytes;
}

const EXTRA = Array.from({ length: 191 }, (_, index) => `m${index}`);
const CHINESE = "请 轻放 门口 中午之前 打电话 易碎 礼物 包装 二楼 咖啡馆 后门 谢谢".split(" ");
const chinese = (count) => Array.from({ length: count }, () => CHINESE[below(CHINESE.length)]).join("");
const escapeXml = (text) => String(text).replace(/[<&"\n]/g, (special) => `&#${special.charCodeAt(0)};`);
const jsonLine = (o) => `${JSON.stringify(o)}\n`;

/** Compresses a file as one stream, with the codec's own program. */
function recompress(path, program) {
  renameSync(path, `${path}.plain`);
  const [from, to] = [openSync(`${path}.plain`), openSync(path, "w")];
  execFileSync(program, { stdio: [from, to, "inherit"] });
  for (const fd of [from, to]) closeSync(fd);
  rmSync(`${path}.plain`);
}

function toParquet(path) {
  renameSync(path, `${path}.csv`);
  execFileSync(process.execPath, [
    join(import.meta.dirname, "copy.mjs"),
    "duckdb",
    `${path}.csv`,
    path,
    "typed",
  ]);
  rmSync(`${path}.csv`);
}

/** Short rows, in which the time is most of the work. Both kinds are as long, so that a file of either has as many. */
const timed = (fraction) => ({
  note: () => "",
  head: "time,city,cents,note\n",
  record: ({ time, city, cents }) =>
    `${time.replace("Z", `${fraction()}Z`)},${city},${cents},${"x".repeat(7 - fraction().length)}\n`,
});

/** Short rows of a day and a sum, each written in one way. All are as long, so that their files have as many. */
const spelt = (day, sum) => ({
  note: () => "",
  head: "day,city,cents,sum,note\n",
  record({ id, city, cents }) {
    const [year, month, date] = new Date(1e12 + (id % 9000) * 864e5).toISOString().split(/[-T]/);
    const cell = sum((cents * 7.01).toFixed(2));
    return `${day(year, month, date)},${city},${cents},${cell},${"x".repeat(13 - cell.length)}\n`;
  },
});
const iso = (...parts) => parts.join("-");

const SHAPES = {
  "iso.csv": spelt(iso, String),
  "dmy.csv": spelt((...parts) => parts.reverse().join("/"), String),
  "amounts.csv": spelt(iso, (sum) => `"$${sum.replace(/\B(?=\d{3}\.)/, ",")}"`),
  "seconds.csv": timed(() => ""),
  "microseconds.csv": timed(() => `.${String(below(1e6)).padStart(6, "0")}`),
  "wide.csv": {
    note: plainNote,
    head: `${COLUMNS},${EXTRA}\n`,
    record: (o) => `${Object.values(o)},${EXTRA.map((_, index) => below(index % 2 ? 100 : 1e6))}\n`,
  },
  "chinese.csv": {
    note: () => chinese(15 + below(20)),
    head,
    record: (o) => csvRow({ ...o, customer: chinese(2), sku: chinese(4) }, `"${o.note}"`),
  },
  "attributes.xml": {
    note: awkwardNote,
    ...xml,
    record: (o) =>
      `  <order${Object.entries(o)
        .map(([name, value]) => ` ${name}="${escapeXml(value)}"`)
        .join("")}/>\n`,
  },
  "orders.jsonl.gz": { note: awkwardNote, record: jsonLine, compress: gzipSync },
  "orders.jsonl.bz2": { note: awkwardNote, record: jsonLine, whole: (path) => recompress(path, "bzip2") },
  "quoted.csv.gz": {
    note: awkwardNote,
    head,
    record: (o) => quotedRow(o, '""'),
    whole: (path) => recompress(path, "gzip"),
  },
  "orders.parquet": { note: awkwardNote, head, record: (o) => quotedRow(o, '""'), whole: toParquet },
  "orders.txt": { note: plainNote, record: (o) => `${Object.values(o).join("\t")}\n` },
  "plain.csv": { note: plainNote, head, record: (o) => csvRow(o, o.note) },
  "quoted.csv": { note: awkwardNote, head, record: (o) => quotedRow(o, '""') },
  "customers.csv": { note: awkwardNote, head, record: (o) => quotedRow(o, '""'), key: "customer" },
  "orders.jsonl": { note: awkwardNote, record: jsonLine },
  "orders.json": {
    note: awkwardNote,
    head: "[",
    tail: "]",
    record: (o) => (o.id ? "," : "") + JSON.stringify(o),
  },
  "orders.bin": { note: awkwardNote, head: "ORD1", record: lengthPrefixed },
  "orders.xml": { note: awkwardNote, ...xml, record: xmlOrder },
  "comments.csv": {
    note: awkwardNote,
    head,
    record: (o) => (o.id % 10 ? "" : '# a "remark\n') + quotedRow(o, '""'),
  },
  "escapes.csv": { note: awkwardNote, head, record: (o) => quotedRow(o, '\\"') },
  "comments.xml": {
    note: awkwardNote,
    ...xml,
    record: (o) => xmlOrder(o).replace("<note>", "<!-- checked --><note>"),
  },
  "entities.xml": {
    note: awkwardNote,
    ...xml,
    head: xml.head.replace("<orders>", '<!DOCTYPE orders [<!ENTITY firm "Nordic Trading">]>\n<orders>'),
    record: (o) => xmlOrder(o).replace("<note>", "<note>&firm; "),
  },
  ...UNEVEN,
};

/** A shape makes orders, or with `make` records of its own, each with the key and the number that the job sums. */
function batchOf({ note, record, make, key = "city" }, firstId, length) {
  const makeOrder = (id) => {
    const next = order(id, note());
    return [next[key], next.cents, record(next)];
  };
  const records = Array.from({ length }, (_, index) => (make ?? makeOrder)(firstId + index));
  const bytes = Buffer.concat(records.map(([, , text]) => Buffer.from(text)));
  return { bytes, keys: records.map(([key]) => key), numbers: records.map(([, number]) => number) };
}

/** Adds a batch to the answer, and gives its bytes. */
function count({ bytes, keys, numbers }, answer) {
  answer.records += keys.length;
  for (const [index, key] of keys.entries()) answer.cents[key] = (answer.cents[key] ?? 0) + numbers[index];
  return bytes;
}

/** Past this size a file repeats its records, which saves most of the time that making them takes. */
const DISTINCT_BYTES = 256e6;

function writeFile(path, shape, megabytes, answer) {
  const fd = openSync(path, "w");
  const batches = [];
  let bytes = writeSync(fd, shape.head ?? "");
  for (let repeats = 0; bytes < megabytes * 1e6; ) {
    if (bytes < DISTINCT_BYTES) batches.push(batchOf(shape, answer.records, megabytes < 1 ? 5 : 500));
    // The first batch is never repeated, since in a JSON array it alone starts without a comma.
    const batch = bytes < DISTINCT_BYTES ? batches.at(-1) : batches[1 + (repeats++ % (batches.length - 1))];
    writeSync(fd, shape.compress?.(batch.bytes) ?? batch.bytes);
    bytes += count(batch, answer).length;
  }
  writeSync(fd, shape.tail ?? "");
  closeSync(fd);
  shape.whole?.(path);
}

/** 80 files for each megabyte asked for, of 1 to 40 lines each. */
function writeSmallFiles(path, megabytes, answer) {
  for (let i = 0; i < megabytes * 80; i++) {
    const folder = join(path, `day-${String(Math.floor(i / 500)).padStart(3, "0")}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(
      join(folder, `part-${i}.txt`),
      count(batchOf(SHAPES["orders.txt"], answer.records, 1 + below(40)), answer),
    );
  }
}

/** 200,000 orders, whatever size is asked for. */
function writeWorkbook(path, answer) {
  const orders = Array.from({ length: 200_000 }, (_, id) => order(id, plainNote()));
  count({ keys: orders.map(({ city }) => city), numbers: orders.map(({ cents }) => cents) }, answer);
  writeFileSync(
    path,
    workbookOf([COLUMNS, ...orders.map((o) => Object.values({ ...o, time: new Date(o.time) }))]),
  );
}

/** A described cluster of 100 nodes. Its answer is the number of bytes in it. */
function writeListing(path, lengths) {
  const hosts = Array.from({ length: 100 }, (_, index) => `host${index}`);
  const replicas = () => {
    const first = below(100);
    return [first, first + 1, first + 11].map((index) => hosts[index % 100]);
  };
  const files = lengths.map((length, index) => ({
    path: `/data/${Math.floor(index / 1000)}/part-${index}.txt`,
    length,
    blockSize: 2 ** 26,
    blockHosts: Array.from({ length: Math.ceil(length / 2 ** 26) }, replicas),
  }));
  writeFileSync(
    path,
    JSON.stringify({
      files,
      racks: Object.fromEntries(hosts.map((host, index) => [host, `/rack${index % 10}`])),
    }),
  );
  return lengths.reduce((sum, length) => sum + length);
}

const LISTINGS = {
  "million.listing": () => Array.from({ length: 1e6 }, () => 1 + below(200_000)),
  "huge.listing": () => [10 * 2 ** 40],
};

/** Makes an input unless it is there already. Gives its path, and its answer. */
export function ensureInput(root, name, megabytes) {
  const folder = join(root, String(megabytes));
  const [path, answerPath] = [join(folder, name), join(folder, `${name}.answer`)];
  if (!existsSync(answerPath)) {
    console.error(`making ${path}`);
    mkdirSync(folder, { recursive: true });
    reseed();
    const answer = { records: 0, cents: {} };
    if (name === "small") writeSmallFiles(path, megabytes, answer);
    else if (name === "orders.xlsx") writeWorkbook(path, answer);
    else if (name in LISTINGS) answer.bytes = writeListing(path, LISTINGS[name]());
    else writeFile(path, SHAPES[name], megabytes, answer);
    writeFileSync(answerPath, JSON.stringify(answer));
  }
  return { path, answer: JSON.parse(readFileSync(answerPath, "utf8")) };
}
