/** Describes a JSON file, and knows one by its content. */
import type { Describer, Inspection, Leaf } from "../shared/describer.ts";
import { tryParse } from "../shared/parse-json.ts";
import { recogniseLayout } from "./layout.ts";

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
    if (!isOneObject)
      return { options: {}, facts: { layout: LAYOUTS[options.layout ?? (await recogniseLayout(sample))] } };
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
      options: isChosen
        ? { ...(best.path?.length && { select: pathOf(best.path) }), ...(!best.isArray && { entries: true }) }
        : {},
      facts: { layout: "one object" },
      choices: { option: "select", counts: listed.map(({ path = [], members }) => [pathOf(path), members]) },
    };
  },

  leavesOf: (value) => leavesOf(value, []),
};

function pathOf(steps: string[]): string | string[] {
  return steps.length === 0 || steps.some((step) => step === "" || step.includes("."))
    ? steps
    : steps.join(".");
}

/** An object is a table by name if its members are objects that mostly share a key. */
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

function leavesOf(value: unknown, steps: string[]): Leaf[] {
  const isList = Array.isArray(value);
  const leaf = { from: pathOf(steps), values: isList ? value : [value], isList, isTyped: true };
  const isTakenApart = isList
    ? steps.length === 0 && value.length <= WIDEST_ROW
    : typeof value === "object" && value !== null && steps.length < DEEPEST_FIELD;
  if (!isTakenApart) return [leaf];
  const members = Object.entries(value as object);
  return [
    { ...leaf, isIncidental: true },
    ...members.flatMap(([key, member]) => leavesOf(member, [...steps, key])),
  ];
}
