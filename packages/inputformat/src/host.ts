/** Wires the workspaces together: it registers the file systems, and gives the runner the formats. */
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
    inputformat: await import(new URL("index.js", import.meta.url).href),
    "inputformat/testkit": await import(new URL("testkit.js", import.meta.url).href),
  }),
  defaultFormat: () => new TextInputFormat(),
  outputFormats: OUTPUT_FORMATS,
  exportSecrets,
  importSecrets,
};
