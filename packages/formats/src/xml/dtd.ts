/** `--entities FILE`: takes the entities of a DTD that the user names. */
import { readFileSync } from "node:fs";
import { OptionError, UTF8 } from "@inputformat/core";
import { Checker } from "./checker.ts";
import { expand } from "./entities.ts";
import { entitiesIn } from "./prolog.ts";

export function readDtd(path: string): Record<string, string> {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new OptionError(
      `Cannot read ${path} (${(error as NodeJS.ErrnoException).code}). Give \`entities\` a local DTD file, or JSON.`,
    );
  }
  const entities = entitiesIn(UTF8.decode(bytes) ?? bytes.toString("latin1"));
  const texts = [...entities.keys()].map((name) => [
    name,
    expand(name, new Checker(entities).allowFor(0), entities),
  ]);
  return Object.fromEntries(texts.filter(([, text]) => text !== undefined));
}
