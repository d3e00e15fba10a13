/** Proposes `fields` for some sample records. A type is chosen only if every value seen fits it and keeps its meaning. */
import type { Leaf } from "../shared/describer.ts";
import type { Notation, ScalarType } from "./options.ts";
import { readBigInt, readBoolean, readDate, readNumber } from "./scalars.ts";

const MAX_FIELDS = 200;

export interface FieldGuess {
  name: string;
  from: Leaf["from"];
  type: string;
  /** A few distinct values. */
  examples: unknown[];
}

/** Unless `isWhole`, every type gets `?`, since the rest of the file may lack any value. */
export function guessFields(records: Leaf[][], isWhole: boolean, decimal = "."): FieldGuess[] {
  const groups = new Map<string, Leaf[]>();
  const all = records.flat();
  for (const { from, isIncidental } of all)
    if (!isIncidental && groups.size < MAX_FIELDS) groups.set(JSON.stringify(from), []);
  for (const leaf of all) groups.get(JSON.stringify(leaf.from))?.push(leaf);
  const names = new Set<string>();
  return [...groups.values()].map((leaves) => {
    const [{ from, isTyped }] = leaves;
    const values = leaves.flatMap((leaf) => leaf.values);
    const filled = values.filter(
      (value) => value !== null && (typeof value !== "string" || value.trim() !== ""),
    );
    const isList = leaves.some((leaf) => leaf.isList);
    // In JSON, a value that is a list only at times fits no list.
    const isMixed = isTyped && isList && leaves.some((leaf) => !leaf.isList && leaf.values[0] !== null);
    const scalar = isMixed ? "any" : typeOf(filled, isTyped, { decimal, thousands: undefined });
    const hasGaps = !isWhole || (scalar === "string" ? values.includes(null) : filled.length < values.length);
    const mayLack = !isWhole || leaves.length < records.length;
    const type =
      isList && !isMixed
        ? `${scalar}${filled.length < values.length ? "?" : ""}[]${mayLack || (isTyped && hasGaps) ? "?" : ""}`
        : scalar + (hasGaps || mayLack ? "?" : "");
    let name = typeof from === "number" ? `column_${from + 1}` : [from].flat().join(".") || "value";
    while (names.has(name)) name += "_";
    names.add(name);
    return { name, from, type, examples: [...new Set(filled)].slice(0, 3) };
  });
}

function typeOf(values: unknown[], isTyped: boolean | undefined, notation: Notation): ScalarType {
  const areAll = (...types: string[]): boolean => values.every((value) => types.includes(typeof value));
  if (values.length === 0) return isTyped ? "any" : "string";
  if (areAll("number")) return "number";
  if (areAll("boolean")) return "boolean";
  if (values.every((value) => typeof value === "bigint" || Number.isSafeInteger(value))) return "bigint";
  if (!areAll("string")) return "any";
  const texts = (values as string[]).map((text) => text.trim());
  if (texts.every((text) => text.includes("-") && readDate(text))) return "date";
  // Codes such as 00123 and +4712345678 would lose their meaning as numbers.
  if (isTyped || texts.some((text) => /^(-?0\d|\+\d{7})/.test(text))) return "string";
  if (texts.every((text) => readNumber(text, notation) !== undefined)) return "number";
  if (texts.every((text) => readBigInt(text) !== undefined)) return "bigint";
  return texts.every((text) => text.length > 1 && readBoolean(text) !== undefined && text !== "NO")
    ? "boolean"
    : "string";
}
