/**
 * Decides whether XML is well-formed, which sax does not do strictly. It also rewrites each token
 * in a form that leaves sax nothing to get wrong: entities are expanded, line ends and attribute
 * values are normalised, and comments and instructions are gone.
 */
import { quoted } from "@inputformat/core";
import { INCOMPLETE } from "../cells/layout.ts";
import { MAX_DEPTH, tooDeep } from "../shared/nesting.ts";
import { EXPANSION_RATIO, FREE_EXPANSION, MAX_EXPANSION } from "./constants.ts";
import { BANNED_CHARACTER, BUILT_IN, characterOf, Fault, isName, NAME, REMEDY, SPACE } from "./grammar.ts";
import { tokenEnd } from "./tokens.ts";

/** The replacement text of each entity, as XML. */
export type Entities = ReadonlyMap<string, string>;

/** How many entities may be expanded inside each other. */
const MAX_ENTITY_DEPTH = 100;

const TAG_NAME = new RegExp(`^<(${NAME})`);
const ATTRIBUTE = new RegExp(`${SPACE}+(${NAME})${SPACE}*=${SPACE}*("[^"<]*"|'[^'<]*')`, "y");
const TAG_CLOSE = new RegExp(`${SPACE}*(/?)>$`, "y");
const END_TAG = new RegExp(`^</(${NAME})${SPACE}*>$`);
const INSTRUCTION = new RegExp(`^<\\?(${NAME})(?:${SPACE}|\\?>$)`);
const REFERENCE = /&([^&; \t\r\n]*;)?/g;

export class Checker {
  /** The names of the open elements, outermost first. */
  readonly open: string[];
  readonly #entities: Entities;
  readonly #expanding = new Set<string>();
  /** How many more characters entities may bring in. */
  allowance = 0;
  /** Elements below this depth were opened outside the text that is being checked. */
  #floor = 0;

  constructor(entities: Entities, open: readonly string[] = []) {
    this.#entities = entities;
    this.open = [...open];
  }

  /** Sets the limit on expansion for the next record or token, which has this many bytes. */
  allowFor(bytes: number): this {
    this.allowance = Math.min(FREE_EXPANSION + EXPANSION_RATIO * bytes, MAX_EXPANSION);
    return this;
  }

  /** Checks and rewrites text in which every element that opens also closes. */
  content(text: string): string {
    const outerFloor = this.#floor;
    this.#floor = this.open.length;
    let rewritten = "";
    for (let at = 0, end = 0; at < text.length; at = end) {
      try {
        end = tokenEnd(text, at, true);
        if (end === INCOMPLETE) throw unfinished();
        rewritten += this.token(text.slice(at, end));
      } catch (fault) {
        if (fault instanceof Fault) fault.index += at;
        throw fault;
      }
    }
    if (this.open.length > this.#floor) throw neverClosed(this.open, text.length);
    this.#floor = outerFloor;
    return rewritten;
  }

  /** Checks and rewrites one whole token. */
  token(token: string): string {
    checkCharacters(token);
    if (token[0] !== "<") return this.#text(token);
    if (token[1] === "/") return this.#endTag(token);
    if (token.startsWith("<![CDATA[")) return escapeText(this.#lineEnds(token.slice(9, -3)));
    if (token.startsWith("<!--")) {
      const dashes = token.indexOf("--", 4);
      if (dashes < token.length - 3) throw new Fault("A comment may not hold --.", dashes);
    } else if (token[1] === "?") {
      const target = INSTRUCTION.exec(token)?.[1];
      if (!target) throw new Fault("This processing instruction has no valid name.");
      if (target.toLowerCase() === "xml")
        throw new Fault("An XML declaration must be well-formed, and the first thing in the file.");
    } else {
      return this.#startTag(token);
    }
    return "";
  }

  /** In an entity, a CR came from a character reference and stays. */
  #lineEnds(text: string): string {
    return this.#expanding.size > 0 ? text : text.replace(/\r\n?/g, "\n");
  }

  #text(token: string): string {
    if (token.includes("]]>"))
      throw new Fault("Text may not hold ]]>. Write its > as &gt;.", token.indexOf("]]>"));
    return this.#references(
      token,
      0,
      (text) => this.#lineEnds(text),
      (replacement) => this.content(replacement),
    );
  }

  #attributeValue(value: string, index: number): string {
    if (value.includes("<")) throw new Fault("An entity may not bring a < into an attribute.", index);
    const normalise = (text: string): string =>
      this.#lineEnds(text)
        .replace(/[\t\n\r]/g, " ")
        .replaceAll('"', "&quot;");
    return this.#references(value, index, normalise, (replacement) => this.#attributeValue(replacement, 0));
  }

  #references(
    text: string,
    index: number,
    plain: (text: string) => string,
    expand: (text: string) => string,
  ): string {
    if (!text.includes("&")) return plain(text);
    let rewritten = "";
    let copied = 0;
    for (const match of text.matchAll(REFERENCE)) {
      rewritten += plain(text.slice(copied, match.index));
      copied = match.index + match[0].length;
      try {
        rewritten += this.#reference(match[1]?.slice(0, -1) ?? "", expand);
      } catch (fault) {
        if (fault instanceof Fault) fault.index = index + match.index;
        throw fault;
      }
    }
    return rewritten + plain(text.slice(copied));
  }

  #reference(name: string, expand: (text: string) => string): string {
    if (BUILT_IN.has(name)) return `&${name};`;
    const character = characterOf(name);
    if (character) return `&#${character.codePointAt(0)};`;
    if (name.startsWith("#")) throw new Fault(`${quoted(`&${name};`)} is not a character that XML allows.`);
    if (!isName(name)) throw new Fault("An & that starts no reference must be written as &amp;.");
    const replacement = this.#entities.get(name);
    if (replacement === undefined) {
      const reason = `The entity ${quoted(name)} is external or not declared, and nothing external is loaded. Give its text in \`entities\`.`;
      throw new Fault(reason, 0, "UNKNOWN_ENTITY");
    }
    if (this.#expanding.has(name)) throw new Fault(`The entity ${quoted(name)} refers to itself.`);
    this.allowance -= replacement.length;
    if (this.allowance < 0 || this.#expanding.size >= MAX_ENTITY_DEPTH) {
      const reason = `Entities expand past the limit here: ${EXPANSION_RATIO} times the record's size, or ${MAX_ENTITY_DEPTH} inside each other.`;
      throw new Fault(`${reason} Write the text out in the file.`, 0, "ENTITY_LIMIT");
    }
    this.#expanding.add(name);
    const expanded = expand(replacement);
    this.#expanding.delete(name);
    return expanded;
  }

  #startTag(token: string): string {
    const name = TAG_NAME.exec(token)?.[1];
    if (token[1] === "!")
      throw new Fault(
        `XML allows no ${quoted(token, 12)} here. A DOCTYPE is in capitals, and comes before the root.`,
      );
    if (!name) throw new Fault("A < that starts no tag must be written as &lt;.");
    if (this.open.length === MAX_DEPTH) throw new Fault(tooDeep(0).reason, 0, "TOO_DEEP");
    const seen = new Set<string>();
    let rewritten = `<${maskName(name)}`;
    for (let at = name.length + 1; ; ) {
      ATTRIBUTE.lastIndex = TAG_CLOSE.lastIndex = at;
      const close = TAG_CLOSE.exec(token);
      if (close && !close[1]) this.open.push(name);
      if (close) return `${rewritten}${close[1]}>`;
      const [whole, attribute, value] = ATTRIBUTE.exec(token) ?? [];
      if (!whole)
        throw new Fault(
          `The tag ${quoted(name)} needs attributes written as name="value", with no < in a value.`,
          at,
        );
      at += whole.length;
      if (seen.has(attribute)) throw new Fault(`The attribute ${quoted(attribute)} comes twice.`, at);
      seen.add(attribute);
      rewritten += ` ${maskName(attribute)}="${this.#attributeValue(value.slice(1, -1), at - value.length + 1)}"`;
    }
  }

  #endTag(token: string): string {
    const name = END_TAG.exec(token)?.[1];
    const expected = this.open.length > this.#floor ? this.open.pop() : undefined;
    if (name !== undefined && name === expected) return `</${maskName(name)}>`;
    const where = expected ? `the element ${quoted(expected)} should close` : "no element is open";
    throw new Fault(`Found ${quoted(token)} where ${where}. ${REMEDY}`, 0, "TAG_MISMATCH");
  }
}

export function checkCharacters(token: string): void {
  const banned = BANNED_CHARACTER.exec(token);
  if (banned) {
    const point = banned[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
    throw new Fault(`XML does not allow the character U+${point}.`, banned.index);
  }
}

export function unfinished(): Fault {
  return new Fault(`The markup that starts here never ends. ${REMEDY}`, 0, "TRUNCATED");
}

export function neverClosed(open: string[], index: number): Fault {
  const reason = `The element ${quoted(open[open.length - 1])} is never closed. ${REMEDY}`;
  return new Fault(reason, index, "TRUNCATED");
}

/** Text as XML that stands for it in content and in attributes. */
export function escapeText(text: string): string {
  return text.replace(/[&<>\t\n\r]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** sax knows no names past U+FFFF and trips on `__proto__`, so such characters are replaced by their code numbers before it sees them. */
function maskName(name: string): string {
  return name.replace(/[_\u{10000}-\u{effff}]/gu, (character) => `_${character.codePointAt(0)}_`);
}

export function unmaskName(name: string): string {
  return name.replace(/_(\d+)_/g, (_, point: string) => String.fromCodePoint(Number(point)));
}
