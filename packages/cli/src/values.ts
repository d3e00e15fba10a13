/** Turns the text of flags into values. */
import { InvalidArgumentError } from "commander";

const ESCAPES: Record<string, string> = { t: "\t", n: "\n", r: "\r", "0": "\0", "\\": "\\" };

export function parseSize(text: string): number {
  const match = /^(\d+(?:\.\d+)?) ?(?:([kmgtp])i?)?b?$/i.exec(text);
  if (!match) throw new InvalidArgumentError("Give a size such as 500, 200K, 64M or 2G.");
  const power = match[2] ? "kmgtp".indexOf(match[2].toLowerCase()) + 1 : 0;
  return Math.round(Number(match[1]) * 1024 ** power);
}

export function parseCount(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("Give a whole number.");
  return Number(text);
}

export function parseMarker(text: string): string {
  const characterOf = (_: string, code: string): string =>
    ESCAPES[code] ??
    String.fromCharCode(/^[xu]/.test(code) ? Number.parseInt(code.slice(1), 16) : Number.parseInt(code, 8));
  return text === "tab"
    ? "\t"
    : text.replace(/\\([0-3][0-7]{2}|x[\da-fA-F]{2}|u[\da-fA-F]{4}|[tnr0\\])/g, characterOf);
}

/** The text that `parseMarker` reads as this marker. */
export function writeMarker(marker: string): string {
  return marker === "\t"
    ? "tab"
    : marker.replace(
        /[\\\p{Cc}]/gu,
        (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`,
      );
}

/** Names between commas, or a JSON array where a name holds a comma. */
export function parseList(text: string): unknown {
  return text.startsWith('["') ? parseJson(text) : text.split(",");
}

/** Gathers the values of a flag that may be given several times. */
export function collect(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError("Give valid JSON.");
  }
}

export function parseSeconds(text: string): number {
  if (!/^(\d+\.?\d*|\.\d+)$/.test(text))
    throw new InvalidArgumentError("Give a number of seconds, such as 0.5.");
  return Number(text);
}

export function kebabCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

/** A regular expression stays text, so that it can cross threads as JSON. */
export function parsePattern(text: string): string {
  try {
    return new RegExp(text).source;
  } catch (error) {
    throw new InvalidArgumentError(`${(error as Error).message}.`);
  }
}
