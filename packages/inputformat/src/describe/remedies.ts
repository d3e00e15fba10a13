/** Decides which of the errors and notices of a read `describe` answers with an option. */
import { FALLBACK_ENCODING } from "./sample.ts";
import type { Finding, Survey } from "./survey.ts";

export type Options = Record<string, unknown>;

interface Remedy {
  options: Options;
  /** What was found, and what is done about it. */
  assumed?: string;
  /** The code of the first file's error, if it is about the top of a table, where other files may differ. */
  onTop?: string;
}

/** The first remedy in a message with one of these codes is likely enough to be followed. For the top of a table, the first file decides. */
const ON_TOP = ["TITLE_ROW", "TWO_ROW_HEADER", "NO_HEADER", "SHORT_HEADER"];
const ANYWHERE = ["AMBIGUOUS_QUOTE", "TEXT_AFTER_QUOTE", "INVALID_JSON", "FIELD_COUNT"];
/** The remedies for these codes drop rows or spaces from every file, so every file has to ask for them. */
const IN_EVERY_FILE = ["UNITS_ROW", "TOTAL_ROW", "TRIMMED"];

/** The remedies for what a survey found, in order. `paths` are those of the input's files that are not empty. */
export function remediesFor({ findings, records }: Survey, paths: string[]): Remedy[] {
  return findings.flatMap((finding) => {
    const { code, count, path, reason } = finding;
    if (code === "ENCODING") {
      const assumed = `The text is not UTF-8. If its letters look wrong as ${FALLBACK_ENCODING}, give \`encoding\`.`;
      return { options: { encoding: FALLBACK_ENCODING }, assumed };
    }
    // Without the first file's delimiter, each file is read with its own.
    if (code === "UNUSED_DELIMITER") return { options: { delimiter: undefined } };
    const onTop = ON_TOP.includes(code) ? code : undefined;
    const isFollowed = onTop
      ? path === paths[0]
      : ANYWHERE.includes(code) || (IN_EVERY_FILE.includes(code) && finding.paths.size === paths.length);
    // A few rows of another width are faults, and many are how the file is written.
    if (!isFollowed || (code === "FIELD_COUNT" && count * 4 <= records + 4)) return [];
    const options = optionsIn(finding);
    const set = Object.entries(options).map(([name, value]) => `\`${name}: ${JSON.stringify(value)}\``);
    const found = reason.replace(/(, and (was|would)|\. (If|To|Fix)) .*$/s, "");
    return { options, assumed: `${found}. Read with ${set.join(" and ")}.`, onTop };
  });
}

/** The options in the first sentence of a message that sets any. */
function optionsIn({ reason }: Finding): Options {
  const [sentence = ""] = /set `\w+: [^`]+`( and `\w+: [^`]+`)?/.exec(reason) ?? [];
  return Object.fromEntries(
    [...sentence.matchAll(/`(\w+): ([^`]+)`/g)].map(([, name, value]) => [name, JSON.parse(value)]),
  );
}
