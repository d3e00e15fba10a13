import { registerFileSystem } from "@inputformat/core";
import { TextInputFormat } from "@inputformat/formats";
import { OUTPUT_FORMATS } from "@inputformat/formats/list";
import { HDFS_SCHEME, MiniHdfs } from "@inputformat/hdfs";
import type { Host } from "@inputformat/runner";
import { exportSecrets, HttpFileSystem, importSecrets } from "@inputformat/storage";

// Every entry imports this module, so every thread can open these URLs.
registerFileSystem(HDFS_SCHEME, MiniHdfs.at);
const web = new HttpFileSystem();
for (const scheme of ["http", "https"]) registerFileSystem(scheme, () => web);

/** The bundle keeps all its files in one folder. */
export const host: Host = {
  folder: new URL(".", import.meta.url),
  entries: async () => ({
    inputformat: await import("./index.ts"),
    "inputformat/testkit": await import("./testkit.ts"),
  }),
  defaultFormat: () => new TextInputFormat(),
  outputFormats: OUTPUT_FORMATS,
  exportSecrets,
  importSecrets,
};
