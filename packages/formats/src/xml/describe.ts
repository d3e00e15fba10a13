/** Describes an XML file, and knows one by its content. */
import type { Describer, Inspection, Leaf } from "../shared/describer.ts";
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

/** Lists every match of every path, since a field has to fit all of them. */
function leavesOf(record: XmlElement): Leaf[] {
  const leaves = new Map<string, Leaf>();
  const add = (steps: string[], value: string, isIncidental: boolean): void => {
    const leaf = leaves.get(String(steps)) ?? {
      from: steps.some((step) => step.includes(".")) ? steps : steps.join("."),
      values: [],
      isIncidental,
    };
    leaves.set(String(steps), leaf);
    leaf.values.push(value);
    leaf.isList = leaf.values.length > 1;
    leaf.isIncidental &&= isIncidental;
  };
  const visit = ({ attributes, children }: XmlElement, steps: string[], isIncidental: boolean): void => {
    for (const [name, value] of Object.entries(attributes))
      if (!/^xmlns\b/.test(name)) add([...steps, `@${name}`], value, isIncidental);
    const texts = children.filter((child) => typeof child === "string");
    const isValue = texts.length > 0 || (children.length === 0 && Object.keys(attributes).length === 0);
    // The mark keeps text that has elements within it from passing for a number.
    const mark = texts.length < children.length ? "…" : "";
    add(steps.length > 0 ? steps : [OWN_TEXT], texts.join(mark) + mark, isIncidental || !isValue);
    for (const child of steps.length < DEEPEST_FIELD ? children : []) {
      if (typeof child === "string") continue;
      visit(child, [...steps, child.name], isIncidental || isValue);
      const localName = localNameOf(child.name);
      if (localName !== child.name) visit(child, [...steps, localName], true);
    }
  };
  visit(record, [], false);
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
    const [, name, rest] = /^<([^\s/>]+)(.*)$/s.exec(text.slice(at, end)) as string[];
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
