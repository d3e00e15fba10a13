/** Describes an XML file, and knows one by its content. */
import { type Describer, type Inspection, type Leaf, pathOf } from "../shared/describer.ts";
import type { XmlElement } from "./element.ts";
import { localNameOf, OWN_TEXT } from "./find.ts";
import { declaredEncoding } from "./prolog.ts";
import { mayStartName, tokenEnd } from "./tokens.ts";

/** Elements are taken apart into fields down to this depth. */
const DEEPEST_FIELD = 4;

export const xmlDescriber: Describer = {
  declaredEncoding,

  recognises({ text }) {
    const [, name] = /^\s*<([A-Za-z_][\w:.-]*)[\s>/]/.exec(text) ?? [];
    const isMarkup =
      name !== undefined && (text.includes(`</${name}>`) || /^\s*<[^<>]*>\s*<[A-Za-z_]/.test(text));
    return (
      /^\s*<\?xml\s/.test(text) ||
      (!/^\s*<(!doctype )?html/i.test(text) && (isMarkup || /^\s*<!DOCTYPE /.test(text)))
    );
  },

  inspect({ text }, options: { tag?: string }): Inspection {
    const elements = [...elementsIn(text)];
    // Records repeat, and make up most of the file. Those that only group others are few.
    const scoreOf = ([, { count, size, hasParts }]: (typeof elements)[0]): number =>
      size * (count > 1 ? 1 - 0.5 / count : 0.4) * (hasParts ? 1 : 0.1);
    const [[root] = []] = elements;
    const ranked = elements
      .filter(([name, { count }]) => name !== root || count > 1 || elements.length === 1)
      .sort((a, b) => scoreOf(b) - scoreOf(a))
      .slice(0, 8);
    return {
      options: options.tag || ranked.length === 0 ? {} : { tag: ranked[0][0] },
      facts: root ? { root: `<${root}>` } : {},
      choices: { option: "tag", counts: ranked.map(([name, { count }]) => [name, count]) },
    };
  },

  leavesOf,
};

/** A path from the record. Each is made once, since joining its steps for every record would take most of the time. */
interface Path {
  steps: string[];
  from: Leaf["from"];
  next: Map<string, Path>;
}

/** A file whose names never repeat must not fill the memory with paths. */
const MAX_KEPT_STEPS = 1000;

function pathAfter({ steps: before, next }: Path, step: string): Path {
  let path = next.get(step);
  if (path) return path;
  const steps = [...before, structuredClone(step)];
  path = { steps, from: pathOf(steps), next: new Map() };
  if (kept.count++ === MAX_KEPT_STEPS) kept = noPaths();
  next.set(steps[before.length], path);
  return path;
}

function noPaths(): { top: Path; count: number } {
  return { top: { steps: [], from: OWN_TEXT, next: new Map() }, count: 0 };
}

let kept = noPaths();

/** Lists every match of every path, since a field has to fit all of them. */
function leavesOf(record: XmlElement): Leaf[] {
  const leaves = new Map<Path, Leaf>();
  const add = (path: Path, value: unknown, isIncidental: boolean): void => {
    const leaf = leaves.get(path);
    if (!leaf)
      return void leaves.set(path, { from: path.from, values: [value], isList: false, isIncidental });
    leaf.values.push(value);
    leaf.isList = true;
    leaf.isIncidental &&= isIncidental;
  };
  const visit = (element: XmlElement, path: Path, isIncidental: boolean): void => {
    const { attributes, children } = element;
    const names = Object.keys(attributes);
    for (const name of names)
      if (!/^xmlns\b/.test(name)) add(pathAfter(path, `@${name}`), attributes[name], isIncidental);
    const texts = children.filter((child) => typeof child === "string");
    const hasElements = texts.length < children.length;
    const isValue = texts.length > 0 || (children.length === 0 && names.length === 0);
    const isDeepest = path.steps.length === DEEPEST_FIELD;
    // What lies deeper is kept whole, so that it is not left out.
    if (isDeepest && hasElements && !isValue) add(path, element, isIncidental);
    // The ellipsis keeps text that has elements within it from passing for a number.
    else add(path, hasElements ? `${texts.join("…")}…` : texts.join(""), isIncidental || !isValue);
    for (const child of hasElements && !isDeepest ? children : []) {
      if (typeof child === "string") continue;
      visit(child, pathAfter(path, child.name), isIncidental || isValue);
      if (child.name.includes(":")) visit(child, pathAfter(path, localNameOf(child.name)), true);
    }
  };
  visit(record, kept.top, false);
  return [...leaves.values()];
}

/** For each name, its outermost elements: how many there are, how long, and whether they have attributes or children. The text may be cut off. */
function elementsIn(text: string): Map<string, { count: number; size: number; hasParts: boolean }> {
  const found = new Map<string, { count: number; size: number; hasParts: boolean }>();
  const open: { name: string; start: number; isOutermost: boolean }[] = [];
  const close = (end: number): void => {
    const { name = "", start = end, isOutermost } = open.pop() ?? {};
    const entry = found.get(name);
    if (entry && isOutermost) entry.size += end - start;
  };
  for (
    let at = 0, end = tokenEnd(text, 0, true);
    end > at && open.length < 1000;
    at = end, end = tokenEnd(text, at, true)
  ) {
    if (text.startsWith("</", at)) close(end);
    if (text[at] !== "<" || !mayStartName(text.charCodeAt(at + 1))) continue;
    const [, name, rest] = /^<([^ \t\r\n/>]+)(.*)$/s.exec(text.slice(at, end)) as string[];
    const entry = found.get(name) ?? { count: 0, size: 0, hasParts: false };
    const parent = found.get(open.at(-1)?.name ?? "");
    const isOutermost = !open.some((other) => other.name === name);
    if (parent) parent.hasParts = true;
    if (isOutermost) entry.count++;
    if (rest.includes("=")) entry.hasParts = true;
    found.set(name, entry);
    open.push({ name, start: at, isOutermost });
    if (rest.endsWith("/>")) close(end);
  }
  while (open.length > 0) close(text.length);
  return found;
}
