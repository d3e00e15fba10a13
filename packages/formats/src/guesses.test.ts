/** A plan from checked guesses is the serial plan, for sound and for damaged files. */
import { walkStretch, withHints } from "@inputformat/core";
import { expect, test } from "vitest";
import { memoryFs } from "../../../test/support/files.ts";
import * as json from "../../../test/support/json.ts";
import { forSeeds } from "../../../test/support/random.ts";
import * as xml from "../../../test/support/xml.ts";
import { CsvInputFormat, JsonInputFormat, XmlInputFormat } from "./index.ts";

const SIZE = 2 ** 19;

/** Each has a record, a record that hides others, and what is around and between them. */
const KINDS = {
  JSON: {
    format: new JsonInputFormat({ layout: "array" }),
    record: (random) => json.print(random, { a: json.value(random) }),
    hiding: (inner, { pick }) => pick([`{"a":[${inner.join(",")}]}`, JSON.stringify(inner.join(","))]),
    frame: ["[", ",\n", "]"],
    damage: json.DAMAGE,
  },
  XML: {
    format: new XmlInputFormat({ tag: "a" }),
    record: (random) => `<a>${random.pick(["1", "<b/>", "<a/>", "<b x='>'>&lt;</b>"])}</a>`,
    hiding: (inner, { pick }) =>
      pick([
        ["<!--", "-->"],
        ["<a><![CDATA[", "]]></a>"],
        ["<g>", "</g>"],
        ["<a>", "</a>"],
      ]).join(inner.join("")),
    frame: ["<r>", "\n", "</r>"],
    damage: xml.DAMAGE,
  },
  CSV: {
    format: new CsvInputFormat({ comment: "#", header: true, delimiter: "," }),
    record: ({ pick }) => pick(["1,x", '2,"a\nb"', '# a "remark', '"",""""', "3,#"]),
    hiding: (inner) => `0,"${inner.join("\n").replaceAll('"', '""')}"`,
    frame: ["a,b\n", "\n", "\n"],
    damage: ['"', "#", "\n", ",", "\r"],
  },
};

test.each(Object.entries(KINDS))(
  "%s",
  async (_, { format, record, hiding, frame: [top, between, end], damage }) => {
    let guesses = 0;
    await forSeeds(8, async (random) => {
      const { below, pick, mutate } = random;
      const usual = Array.from({ length: 30 }, () => record(random));
      const records = [];
      for (let size = 0; size < SIZE; size += records.at(-1).length + between.length) {
        const hidden =
          below(3000) === 0 && Array.from({ length: below(pick([100, 10_000])) }, () => pick(usual));
        records.push(hidden ? hiding(hidden, random) : pick(usual));
      }
      const text = top + records.join(between) + end;
      const options = {
        fs: memoryFs(below(2) ? text : mutate(text, damage)),
        maxSize: 2 ** 16 + below(2 ** 15),
      };
      const walkersFor = (file, reading) => ({
        count: 1 + below(4),
        walk(stretch) {
          guesses += Number(stretch.isGuessed);
          return walkStretch(reading, file, JSON.parse(JSON.stringify(stretch)), options);
        },
      });
      const planOf = (given) => format.getSplits("/input", given).catch(({ message }) => message);
      expect(await planOf(withHints(options, { walkersFor }))).toEqual(await planOf(options));
    });
    expect(guesses).toBeGreaterThan(10);
  },
);
