import assert from "node:assert";
import { parse } from "csv-parse/sync";
import { CsvInputFormat } from "inputformat";
import { test } from "vitest";
import { MARKERS, table } from "./support/csv.ts";
import { forSeeds } from "./support/random.ts";
import { assertAnyCutsAgree } from "./support/reading.ts";

const AS_CSV_PARSE = { header: false, trim: false, emptyRows: "skip" };

function withCsvParse(text, { delimiter, escape: escaper, comment, quote, nullValue }, isRelaxed = true) {
  const rows = parse(text, {
    delimiter,
    escape: escaper,
    comment,
    quote,
    comment_no_infix: true,
    record_delimiter: ["\r\n", "\n", "\r"],
    relax_quotes: isRelaxed,
    relax_column_count: true,
    cast: (cell, { quoting }) => ({ cell, quoting }),
  });
  return rows
    .filter((row) => row.some(({ cell, quoting }) => cell || quoting))
    .map((row) => row.map(({ cell, quoting }) => (cell === nullValue && !quoting ? null : cell)));
}

async function assertMatchesCsvParse(random, dialect, shape) {
  const text = table(random, dialect, shape);
  const whole = await assertAnyCutsAgree(
    new CsvInputFormat({ quote: '"', ...dialect, ...AS_CSV_PARSE }),
    text,
    random,
  );
  assert.deepStrictEqual(
    [whole.error, whole.records.map(([, value]) => value)],
    [undefined, withCsvParse(text, dialect)],
  );
}

test("any cuts give csv-parse's values", () =>
  forSeeds(150, (random) =>
    assertMatchesCsvParse(random, {
      delimiter: random.pick([",", "\t"]),
      nullValue: random.pick([undefined, "NA", ""]),
    }),
  ));

test("dialects that are walked give csv-parse's values", () =>
  forSeeds(80, (random) =>
    assertMatchesCsvParse(random, {
      delimiter: random.pick([",", "::", "§"]),
      escape: random.pick([undefined, "\\"]),
      nullValue: "NA",
    }),
  ));

test("records longer than a chunk give csv-parse's values", () =>
  forSeeds(15, (random) => assertMatchesCsvParse(random, { delimiter: "," }, { scale: 4000 })));

test("files without quotes give csv-parse's values", () =>
  forSeeds(60, (random) =>
    assertMatchesCsvParse(
      random,
      { delimiter: ",", quote: random.pick([undefined, false]), maxRecordBytes: 70_000 },
      { scale: random.pick([1, 150]), hasQuotes: false },
    ),
  ));

test("damaged files give the same records and the same first error at any cuts", () =>
  forSeeds(250, async (random) => {
    const { pick } = random;
    const options = {
      delimiter: pick([undefined, ",", "::"]),
      comment: pick([undefined, undefined, "#"]),
      header: pick([true, false]),
      ragged: pick([true, false]),
      maxRecordBytes: pick([40, 200, undefined]),
    };
    const text = pick(["", "\ufeff"]) + table(random, { delimiter: options.delimiter ?? "," });
    await assertAnyCutsAgree(new CsvInputFormat(options), random.mutate(text, [...MARKERS, [0xff]]), random);
  }));

test("a mutated file is an error exactly when csv-parse finds its quotes broken, and otherwise has its values", () =>
  forSeeds(200, async (random) => {
    const dialect = { delimiter: ",", escape: random.pick([undefined, undefined, "\\"]) };
    const text = random.mutate(table(random, dialect), MARKERS).toString();
    // To csv-parse, spaces beside a quoted cell are text.
    if (/(^|[,\r\n]) +"|" +([,\r\n]|$)/.test(text)) return;
    const format = new CsvInputFormat({ ...dialect, ...AS_CSV_PARSE, ragged: true });
    const { records, error } = await assertAnyCutsAgree(format, text, random);
    // With relax_quotes csv-parse takes broken quotes too, so the quotes of unquoted cells are taken out for a strict run.
    const cell = dialect.escape ? /("(?:\\.|[^"\\])*"?)|[^,\r\n]+/gs : /("(?:""|[^"])*"?)|[^,\r\n]+/g;
    const strictly = () =>
      withCsvParse(
        text.replace(cell, (_, quoted) => quoted ?? "x"),
        dialect,
        false,
      );
    if (error) return assert.throws(strictly, /quote/i);
    strictly();
    const rows = withCsvParse(text, dialect);
    assert.deepStrictEqual(
      records.map(([, row], index) => row.slice(0, rows[index]?.length)),
      rows,
    );
  }));

test("the proof finds the true rows where only maxRecordBytes rules out a state", () =>
  forSeeds(60, async (random) => {
    const rows = ["1,2\n", "1,2\n", '"",3\n', `"${"5,6\n".repeat(20)}",7\n`, '",\n,",""""\n'];
    const kinds = rows.filter(() => random.below(2));
    const text = `a,b\n${random.list(30, () => (random.pick(kinds) ?? "8,9\n").repeat(random.below(100))).join("")}`;
    const whole = await assertAnyCutsAgree(
      new CsvInputFormat({ maxRecordBytes: random.pick([84, 600]) }),
      text,
      random,
    );
    assert.strictEqual(whole.error, undefined);
  }));

test.each([
  [false, [' "y" said he', ' "NA" "x"', " w"]],
  [true, ['"y" said he', '"NA" "x"', "w"]],
])("a quotation after spaces that hides no delimiter is text, with trim %s", (trim, cells) =>
  forSeeds(20, async (random) => {
    const format = new CsvInputFormat({ trim });
    const text = 'a,b\nx, "y" said he\n"p,q", "NA" "x"\nz, w\n';
    const { records, error } = await assertAnyCutsAgree(format, text, random);
    assert.deepEqual([records.map(([, { b }]) => b), error], [cells, undefined]);
    const hiding = await assertAnyCutsAgree(format, 'a,b\nx,y\nx, "y\nz,"w"\n', random);
    assert.match(hiding.error, /text after its closing quote/);
  }),
);
