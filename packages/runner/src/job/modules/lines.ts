/** Puts compiled code on the lines that it came from, so that a job's stack traces are right without a source map. */

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/** Between two backticks, line breaks are changed only before a token, and so never inside a template literal. */
export function onOriginalLines(code: string, sourceMap: string): string {
  const tokens = tokensOf(JSON.parse(sourceMap).mappings);
  const lines = code.split("\n");
  const [first, last] = [
    lines.findIndex((text) => /`/.test(text)),
    lines.findLastIndex((text) => /`/.test(text)),
  ];
  let [result, reached, mayEndInComment] = ["", 0, false];
  for (const [index, text] of lines.entries()) {
    const origin = tokens[index]?.get(text.search(/[^ ]|$/));
    const isToken = origin !== undefined;
    const mayBeText = !isToken && index > first && index <= last;
    if (!mayBeText && /^ *\/\/(?!.*\*\/)/.test(text)) continue;
    // Imports are moved to the top, and must not push down the code that stood above them.
    const wanted = isToken && !text.includes("await __import(") ? origin - reached : 0;
    const breaks = Math.max(wanted, Number(mayBeText || mayEndInComment));
    result += ("\n".repeat(breaks) || " ") + text;
    reached += breaks;
    mayEndInComment = /(?<!:)\/\//.test(text);
  }
  return result;
}

/** For each line, the original line of each token by its column. Bun's `SourceMap` cannot tell where a token starts. */
function tokensOf(mappings: string): Map<number, number>[] {
  let line = 0;
  return mappings.split(";").map((segments) => {
    const tokens = new Map<number, number>();
    let column = 0;
    for (const segment of segments.match(/[^,]+/g) ?? []) {
      // Each number is a difference, and ends at its first digit below 32.
      const [right, , down = 0, across = 0] = Array.from(
        segment.match(/[g-z\d+/]*[A-Za-f]/g) ?? [],
        numberOf,
      );
      column += right;
      line += down;
      // esbuild starts a line that has no token there with a copy of the mapping before it.
      if (down !== 0 || across !== 0) tokens.set(column, line);
    }
    return tokens;
  });
}

function numberOf(digits: string): number {
  const bits = [...digits].reduceRight((sum, digit) => sum * 32 + (DIGITS.indexOf(digit) % 32), 0);
  return bits % 2 === 1 ? -(bits >> 1) : bits >> 1;
}
