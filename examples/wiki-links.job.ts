// Finds the most linked titles in a MediaWiki dump: inputformat run examples/wiki-links.job.ts pages.xml
import { defineJob, toObject, XmlInputFormat } from "inputformat";

export default defineJob({
  format: new XmlInputFormat({ tag: "page" }),
  map({ value }, emit) {
    const page = toObject(value, { arrays: ["revision"] });
    const text = page.revision?.at(-1)?.text ?? "";
    const wikitext: string = typeof text === "string" ? text : (text["#text"] ?? "");
    for (const [, title] of wikitext.matchAll(/\[\[([^[\]|#]+)/g)) emit(title, 1);
  },
  reduce: (a, b) => a + b,
  finish: (links) =>
    [...links]
      .sort(([, a], [, b]) => b - a)
      .slice(0, 10)
      .map(([title, count]) => ({ title, count })),
});
