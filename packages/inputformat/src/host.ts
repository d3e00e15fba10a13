import { TextInputFormat } from "@inputformat/formats";
import type { Host } from "@inputformat/runner";

/** The bundle keeps all its files in one folder. */
export const host: Host = {
  folder: new URL(".", import.meta.url),
  entries: { inputformat: "index.js" },
  defaultFormat: () => new TextInputFormat(),
};
