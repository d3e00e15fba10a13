/** Explains a record that `JSON.parse` refused, whose own messages seldom say where. */
import { type Charset, InputError } from "@inputformat/core";
import { plainFramer } from "./framing.ts";
import { AT_TOP, Outline, REMEDY } from "./outline.ts";

/** The error for an invalid record at `offset`. */
export function invalidRecord(
  bytes: Buffer,
  offset: number,
  { charset, nonFinite }: { charset: Charset; nonFinite?: boolean },
  advice = "",
): InputError {
  const outline = new Outline({ records: "none", allowsMany: false, nonFinite }, charset, AT_TOP);
  let fault: Pick<InputError, "code" | "reason"> = {
    code: "INVALID_JSON",
    reason: `The string that starts here is not closed. ${REMEDY}`,
  };
  let distance = 0;
  try {
    distance = outline.walk({ bytes, offset: 0, stop: bytes.length, atEnd: true }, plainFramer(bytes));
    if (distance === bytes.length) outline.finish(distance);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    fault = error;
    distance = error.offset ?? 0;
  }
  const code = fault.code === "TRUNCATED" ? "INVALID_JSON" : fault.code;
  return new InputError(
    code,
    fault.reason.includes("`nonFinite") ? fault.reason : `${fault.reason} ${advice}`.trimEnd(),
    { offset, distance, bytes },
  );
}

/** Whether an invalid record's brackets pair up and its strings stay on their lines, so that its end is sure. */
export function hasSureEnd(text: string): boolean {
  const closers: string[] = [];
  let inString = false;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === "\\") at++;
    else if (char === '"') inString = !inString;
    else if (inString) {
      if (char === "\n" || char === "\r") return false;
    } else if (char === "[" || char === "{") closers.push(char === "[" ? "]" : "}");
    else if ((char === "]" || char === "}") && closers.pop() !== char) return false;
  }
  return true;
}
