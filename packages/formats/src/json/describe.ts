/** Describes a JSON file, and knows one by its content. */
import { contentExtensionOf } from "@inputformat/core";
import { type Describer, type FileSample, type Inspection, type Leaf, pathOf } from "../shared/describer.ts";
import { tryParse, withFiniteNumbers } from "../shared/parse-json.ts";
import { type Layout, LINES_EXTENSIONS, recogniseLayout } from "./layout.ts";

const TOKEN = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|[{}[\],:]/g;
const LAYOUTS = {
  lines: "a value on each line",
  "lines so far": "a value on each line",
  array: "one array",
  stream: "values one after another",
};
/** Objects are taken apart into fields down to this depth. */
const DEEPEST_FIELD = 3;
/** A record that is an array of up to this many items is taken for a row, with a field for each. */
const WIDEST_ROW = 40;

interface Container {
  /** The keys that lead to it. A container inside an array has no path. */
  path: string[] | undefined;
  isArray: boolean;
  start: number;
  end?: number;
  /** How many members it has, and how many of those are objects. */
  members: number;
  nested: number;
  keys: string[];
}

export const jsonDescriber: Describer = {
  recognises({ text }) {
    const start = text.trimStart().replace(/^\p{Cc}/u, "");
    const [line] = start.split("\n", 1);
    return (
      /^(\[\s*)*\{\s*"[^"\n]*"\s*:/.test(start) ||
      (/^\[/.test(start) && [line, start].some((part) => tryParse(JSON.parse, part) !== undefined))
    );
  },

  async inspect(
    sample,
    options: { select?: unknown; entries?: boolean; layout?: keyof typeof LAYOUTS },
  ): Promise<Inspection> {
    const [document, ...inner] = containersOf(sample.text);
    const isOneObject =
      document && !document.isArray && !/\S/.test(sample.text.slice(document.end ?? Infinity));
    const layout = options.layout ? undefined : await layoutAgainstName(sample);
    const stated = layout && { layout };
    const assumed = layout && [
      `The name promises a value on each line, but the file holds ${isOneObject ? "one object" : LAYOUTS[layout]}. Read with \`layout: "${layout}"\`.`,
    ];
    if (!isOneObject) {
      const facts = { layout: LAYOUTS[options.layout ?? (await recogniseLayout(sample))] };
      return { options: { ...stated }, facts, assumed };
    }
    const sizeOf = ({ start, end = sample.text.length }: Container): number => end - start;
    const isMap = ({ members, nested, end }: Container): boolean =>
      nested >= members - 1 && (members > 8 || (members > 1 && (end === undefined || nested === members)));
    const places = [document, ...inner].filter((place) =>
      place.isArray ? place.members > 0 : isMap(place) && hasLikeMembers(place, inner),
    );
    const scoreOf = (place: Container): number =>
      sizeOf(place) * (place.nested > 0 ? 1 : 0.02) * (place.isArray ? 1 : 0.6);
    const [best] = places.sort((a, b) => scoreOf(b) - scoreOf(a));
    const listed = places.filter(({ path }) => path?.length).slice(0, 10);
    const isChosen =
      best &&
      !options.select &&
      !options.entries &&
      !options.layout &&
      sizeOf(best) * (best.nested > 0 ? 50 : 2) > sizeOf(document);
    return {
      options: {
        ...stated,
        ...(isChosen && best.path?.length && { select: pathOf(best.path) }),
        ...(isChosen && !best.isArray && { entries: true }),
      },
      assumed,
      facts: { layout: "one object" },
      choices: { option: "select", counts: listed.map(({ path = [], members }) => [pathOf(path), members]) },
    };
  },

  leavesOf: (value) => [leafOf(value, [], 0)],
  roundsNumbers: true,
};

/** The layout of a file whose name promises a value on each line, if it has another. */
async function layoutAgainstName(sample: FileSample): Promise<Layout | undefined> {
  if (!LINES_EXTENSIONS.includes(contentExtensionOf(sample.path))) return undefined;
  const [firstLine] = sample.text.trimStart().split(/[\r\n]/, 1);
  if (tryParse(JSON.parse, withFiniteNumbers(firstLine)) !== undefined) return undefined;
  const layout = await recogniseLayout(sample);
  return layout === "array" || layout === "stream" ? layout : undefined;
}

/** An object holds records by name if its members are objects that mostly share a key. */
function hasLikeMembers({ path = [] }: Container, all: Container[]): boolean {
  const isMember = (other: Container): boolean =>
    other.path?.length === path.length + 1 && path.every((step, index) => other.path?.[index] === step);
  const members = all.filter(isMember);
  const isShared = (key: string): boolean =>
    members.filter(({ keys }) => keys.includes(key)).length * 2 > members.length;
  return members.length > 1 && members.slice(0, 3).some(({ keys }) => keys.some(isShared));
}

/** The first document's containers that no array encloses, in order. The text may be cut off or invalid. */
function containersOf(text: string): Container[] {
  const found: Container[] = [];
  const open: Container[] = [];
  let key = "";
  let previous = "";
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    const parent = open.at(-1);
    if (token === "{" || token === "[") {
      let path: string[] | undefined;
      if (!parent) path = [];
      else if (parent.path && !parent.isArray && open.length < 8)
        path = [...parent.path, String(tryParse(JSON.parse, key))];
      open.push({
        path,
        isArray: token === "[",
        start: index,
        members: /^\s*[\]}]/.test(text.slice(index + 1, index + 80)) ? 0 : 1,
        nested: 0,
        keys: [],
      });
      if (path && found.length < 1000) found.push(open[open.length - 1]);
      if (parent && token === "{") parent.nested++;
    } else if (!parent) {
      break;
    } else if (token === "}" || token === "]") {
      parent.end = index + 1;
      if (open.pop() === found[0]) break;
    } else if (token === ",") parent.members++;
    else if (token === ":" && parent.keys.length < 8) parent.keys.push(previous);
    if (token === ":") key = previous;
    previous = token;
  }
  return found;
}

function leafOf(value: unknown, from: Leaf["from"], depth: number): Leaf {
  const isList = Array.isArray(value);
  let members: Leaf[] | undefined;
  let isIncidental = false;
  if (isList && depth === 0) {
    isIncidental = value.length <= WIDEST_ROW;
    // The first items of a wider row still have to fit the fields of the narrow ones.
    members = value.slice(0, WIDEST_ROW).map((item, index) => leafOf(item, String(index), 1));
    if (!isIncidental) members = members.map(asIncidental);
  } else if (!isList && typeof value === "object" && value !== null && depth < DEEPEST_FIELD) {
    const items = Object.values(value);
    members = Object.keys(value).map((key, index) => leafOf(items[index], key, depth + 1));
    isIncidental = true;
  }
  return { from, values: isList ? value : [value], isList, isTyped: true, isIncidental, members };
}

function asIncidental(leaf: Leaf): Leaf {
  return { ...leaf, isIncidental: true, members: leaf.members?.map(asIncidental) };
}
