// Finds the most linked titles in a MediaWiki dump: inputformat run examples/wiki-links.job.ts pages.xml
import { defineJob, toObject, XmlInputFormat } from "inputformat";

type Page = { revision?: { text: string | { "#text"?: string } }[] };

export default defineJob({
  format: new XmlInputFormat({ tag: "page" }),
  map({ value }, emit) {
    const page = toObject(value, { arrays: ["revision"] }) as Page;
    const text = page.revision?.at(-1)?.text ?? "";
    const wikitext = typeof text === "string" ? text : (text["#text"] ?? "");
    for (const [, title] of wikitext.matchAll(/\[\[([^[\]|#]+)/g)) emit(title, 1);
  },
  reduce: (a, b) => a + b,
  finish: (links) =>
    [...links]
      .sort(([, a], [, b]) => b - a)
      .slice(0, 10)
      .map(([title, count]) => ({ title, count })),
});
