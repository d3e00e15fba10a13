import assert from "node:assert";
import { toObject, XmlInputFormat } from "inputformat";
import { SaxesParser } from "saxes";
import { expect, test } from "vitest";
import { forSeeds } from "./support/random.ts";
import { assertAnyCutsAgree, valuesOf } from "./support/reading.ts";
import { DAMAGE, document } from "./support/xml.ts";

/** The records by way of saxes, which throws if the document is ill-formed. */
function withSaxes(bytes, tag) {
  const parser = new SaxesParser();
  const open = [{ children: [] }];
  const addText = (text) => {
    const { children } = open.at(-1);
    if (typeof children.at(-1) === "string") children.push(children.pop() + text);
    else if (text) children.push(text);
  };
  let lacksRoot = false;
  parser.on("xmldecl", (declaration) => {
    assert.ok(declaration.version && !lacksRoot);
    // saxes keeps one declaration for all documents, and the next must have its own version.
    declaration.version = undefined;
    lacksRoot = true;
  });
  parser.on("error", (error) => {
    // With a tag, several documents may follow one another, each with its BOM and its declaration.
    const isNext =
      open.length === 1 && elementsIn(open[0]).length > 0 && /must be at the start/.test(error.message);
    if (!(tag && (isNext || /only one root|text data outside/.test(error.message)))) throw error;
  });
  parser.on("text", addText);
  parser.on("cdata", (text) => {
    assert.ok(open.length > 1);
    addText(text);
  });
  parser.on("opentagstart", ({ name }) => {
    lacksRoot = false;
    const child = { name, attributes: {}, children: [] };
    open.at(-1).children.push(child);
    open.push(child);
  });
  parser.on("opentag", ({ attributes }) =>
    Object.assign(open.at(-1), { attributes: Object.fromEntries(Object.entries(attributes)) }),
  );
  parser.on("closetag", () => {
    const closed = open.pop();
    const isLayout = closed.children.every((child) => child.name || /^[ \t\r\n]*$/.test(child));
    if (isLayout && elementsIn(closed).length > 0) closed.children = elementsIn(closed);
  });
  const text = new TextDecoder("utf-8", { fatal: true }).decode(Buffer.from(bytes));
  // saxes lets an instruction's name run into a question mark, and XML does not.
  assert.doesNotMatch(
    text.replace(/<!\[CDATA\[.*?\]\]>|<!--.*?-->|(<\?[^\s?]+\?[^>])|<\?.*?\?>/gs, "$1"),
    /<\?/,
  );
  parser.write(text).close();
  assert.ok(!lacksRoot);
  for (const child of open[0].children) if (!child.name) assert.match(child, /^[ \t\r\n\ufeff]*$/);
  const named = (parent) =>
    elementsIn(parent).flatMap((child) =>
      child.name === tag || (!tag.includes(":") && child.name.endsWith(`:${tag}`)) ? [child] : named(child),
    );
  return tag ? named(open[0]) : elementsIn(elementsIn(open[0])[0]);
}

const elementsIn = ({ children }) => children.filter((child) => child.name);

test("documents agree with saxes, valid or mutated", () =>
  forSeeds(400, async (random) => {
    const tag = random.pick([undefined, "r", "p:r", "é"]);
    const bytes = random.below(3) ? random.mutate(document(random), DAMAGE) : document(random);
    const { records, bad, error } = await assertAnyCutsAgree(new XmlInputFormat({ tag }), bytes, random);
    let expected = "an error";
    try {
      expected = withSaxes(bytes, tag);
    } catch {}
    assert.deepStrictEqual(
      error || bad.length > 0 ? "an error" : records.map(([, value]) => value),
      expected,
    );
  }));

test("more names than the kernel has room for are all read", async () => {
  const names = Array.from({ length: 20_000 }, (_, index) => `n${index}`);
  const values = await valuesOf(
    new XmlInputFormat(),
    `<root>${names.map((name) => `<${name}/>`).join("")}</root>`,
  );
  expect(values.map(({ name }) => name)).toEqual(names);
});

test("entities hold markup and other entities, and the option supplies the rest as text", async () => {
  const text = `<!DOCTYPE d [<!ENTITY b "<b k='&t;'>&t;</b>"><!ENTITY t "1&#38;#60;\t2"><!ENTITY e SYSTEM "x">%p;]><d><r>&b;&e;&u;</r></d>`;
  expect(await valuesOf(new XmlInputFormat({ entities: { e: "<&>", u: "\r" } }), text)).toEqual([
    {
      name: "r",
      attributes: {},
      children: [{ name: "b", attributes: { k: "1< 2" }, children: ["1<\t2"] }, "<&>\r"],
    },
  ]);
});

const laughs = (first) =>
  `<!DOCTYPE d [<!ENTITY e0 "${first}">${Array.from({ length: 20 }, (_, n) => `<!ENTITY e${n + 1} "${`&e${n};`.repeat(10)}">`).join("")}]>`;

test.each([
  ["<d>\n<r/>\n</e>", "TAG_MISMATCH", 3],
  ["<d><r>\n<a>\n</r></d>", "TAG_MISMATCH", 3],
  ["<d><r>\n\na & b</r></d>", "INVALID_XML", 3],
  ["<d>\n&\n<r/></d>", "INVALID_XML", 2],
  ["<d><r>1 < 2 isn't</r></d>", "INVALID_XML", 1],
  ["<d>\n<r>\n<!-- ", "TRUNCATED", 3],
  ["<d>\n<r/>\n", "TRUNCATED", 3],
  ["", "INVALID_XML", 1],
  ["<d><r>\n&nbsp;</r></d>", "UNKNOWN_ENTITY", 2],
  ['<!DOCTYPE d [<!ENTITY a "&a;">]><d><r>&a;</r></d>', "INVALID_XML", 1],
  ['<!DOCTYPE d [<!ENTITY a "<r/>">]><d>&a;</d>', "INVALID_XML", 1],
  ['<!DOCTYPE d [<!ENTITY a "</r><r>">]><d><r>&a;</r></d>', "TAG_MISMATCH", 1],
  [`${laughs("ha")}<d><r>&e20;</r></d>`, "ENTITY_LIMIT", 1],
  [`${laughs("")}<d k="&e20;"/>`, "ENTITY_LIMIT", 1],
  [`<d>${"<r>".repeat(1000)}${"</r>".repeat(1000)}</d>`, "TOO_DEEP", 1],
  ["<a>".repeat(1001), "TOO_DEEP", 1],
])("%j gives %s", async (text, code, line) => {
  await expect(valuesOf(new XmlInputFormat({ tag: "r" }), text)).rejects.toMatchObject({ code, line });
});

test("a thousand levels are allowed", async () => {
  expect(await valuesOf(new XmlInputFormat(), "<a>".repeat(1000) + "</a>".repeat(1000))).toHaveLength(1);
});

test("toObject gives attributes, text and repeated children by name", async () => {
  const text = '<d><r id="1"><a>x</a><a/><b k="v">y</b><c><__proto__>z</__proto__></c></r></d>';
  const [record] = await valuesOf(new XmlInputFormat(), text);
  expect(JSON.stringify(toObject(record))).toBe(
    '{"@id":"1","a":["x",""],"b":{"@k":"v","#text":"y"},"c":{"__proto__":"z"}}',
  );
  expect(toObject(record, { arrays: ["b"] }).b).toEqual([{ "@k": "v", "#text": "y" }]);
});

test("the plain path reads a long attribute", async () => {
  const [{ attributes }] = await valuesOf(
    new XmlInputFormat(),
    `<d><r a="€${"A".repeat(9e6)}"><!----></r></d>`,
  );
  expect(attributes.a.length).toBe(9e6 + 1);
});

test("a < before a digit is the same fault wherever a chunk ends", () =>
  forSeeds(20, (random) =>
    assertAnyCutsAgree(new XmlInputFormat(), Buffer.from("<d><1a>\xff</1a></d>", "latin1"), random),
  ));
