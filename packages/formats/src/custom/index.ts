/** `defineFormat`: a format from a few functions. */
import { types } from "node:util";
import { checkNames, checkOption, FileInputFormat } from "@inputformat/core";
import { CustomSyntax, type FormatDefinition } from "./syntax.ts";

export type { FormatDefinition };

const STEPS = ["head", "frame", "decode", "align"] as const;

/** Makes a format that splits exactly, from functions that say how to read it from the top. */
export function defineFormat<V, H = undefined>(
  definition: FormatDefinition<V, H>,
): FileInputFormat<number, V> {
  checkNames(definition, [
    ...STEPS,
    "name",
    "isText",
    "takesAnyBytes",
    "encoding",
    "maxRecordBytes",
    "minSize",
    "maxSize",
  ]);
  for (const step of STEPS) {
    const given = definition[step] ?? (step === "frame" || step === "decode" ? null : undefined);
    checkOption(
      step,
      given,
      typeof given === "function" && !types.isAsyncFunction(given),
      "a function that is not async",
    );
  }
  return new FileInputFormat({ ...definition, syntax: new CustomSyntax(definition) });
}
