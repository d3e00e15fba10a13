/** What the package exports. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { describe, expect, test } from "vitest";
import { run } from "./support/cli.ts";
import { file, folder, ROOT } from "./support/files.ts";

const words = (text) => text.trim().split(/\s+/);
const read = (...path) => readFileSync(join(ROOT, ...path), "utf8");

const ENTRIES = {
  index: {
    load: () => import("inputformat"),
    values: words(`
      AvroInputFormat CombineFileInputFormat CombineTextInputFormat CsvInputFormat CsvOutputFormat FileInputFormat FixedLengthInputFormat FixedWidthInputFormat
      HttpFileSystem InputError JobError JsonInputFormat KeyValueTextInputFormat ListedFileSystem MiniHdfs MultipleInputFormat
      NLineInputFormat OptionError OverlayFileSystem ParquetInputFormat ParquetOutputFormat RecordReader S3FileSystem SequenceFileInputFormat TextInputFormat
      Timestamp WholeFileInputFormat XlsxInputFormat XmlInputFormat bindColumns compact comparePlans createPool defineBlockFormat defineFormat defineJob describe detach formatFor
      localFileSystem openArchive openSplit parseListing partitionsOf
      readRecords registerCodec registerFileSystem registerFormat runJob startWorker streamJob toObject`),
    types: words(`
      EngineName EngineSettings FolderOptions StatOptions S3Credentials S3Options AvroOptions Block BlockFormatDefinition ByteInput CodecDefinition FrameContext ParquetOptions Position
      ReadRecordsOptions SplitFile TypedValue AlignBounds Aligned BlockLocation BlockReport Charset Checkpoint Chunk ClusterOptions CombineFileSplit
      CombineOptions CompareOptions ComparedPlan Comparison CsvOptions CsvRow FileFormatOptions FileSplit
      FieldOptions Fields FieldsValue FieldType FileStatus FileSystem FileVersion FixedLengthOptions FoldJob FoldKey FormatDefinition FormatSource Head
      HttpOptions Input InputErrorCode InputFormat InputRecord InputSplit Job JobInput JobOptions JobProgress
      JobResult JobSource JobWorker JsonOptions JsonValue KeyValueOptions ListOptions ListedFile Listing MapJob
      Model NLineOptions Notice NoticeCode OpenFile OpenOptions PlanOptions PlanSettings Pool PoolOptions PutOptions ReadOptions Scanner Sink
      Source Syntax TaskContext TextFormatOptions TextOptions ToObjectOptions UnfinishedPart WorkerOptions
      BoundColumns Cell CharacterRange DescribeOptions Description FieldIssue FixedWidthOptions FormatChoice FormatPlugin SpellingOptions XlsxOptions XlsxRow
      CompactOptions Compacted EmitExtras FileWriter ParquetOutputOptions
      CsvOutputOptions Encoded OutputFormat RecordWriter StepContext Writable XmlElement XmlObject XmlOptions`),
  },
  testkit: {
    load: () => import("inputformat/testkit"),
    values: ["checkFormat"],
    types: ["CheckOptions", "CheckReport"],
  },
};

describe.each(Object.entries(ENTRIES))("the %s entry", (entry, { load, values, types }) => {
  test("exports these names and no others", async () => {
    expect(Object.keys(await load()).sort()).toEqual(values);
    const declared = /^export \{(.*)\};?\s*$/m.exec(read("dist", `${entry}.d.cts`))[1];
    expect(words(declared.replaceAll(/,|\btype /g, "")).sort()).toEqual([...values, ...types].sort());
  });

  test("has a doc comment on each", () => {
    const declarations = readdirSync(join(ROOT, "dist"))
      .filter((name) => name.endsWith(".d.cts"))
      .map((name) => read("dist", name))
      .join("\n");
    const commented = /\*\/\n(?:declare )?(?:class|const|function|interface|type) (\w+)/g;
    const documented = new Set([...declarations.matchAll(commented)].map(([, name]) => name));
    expect([...values, ...types].filter((name) => !documented.has(name))).toEqual([]);
  });
});

test.each(["esm", "cjs"])("an app that only reads can bundle the library, as %s", async (format) => {
  const code = `import { CsvInputFormat, readRecords } from "inputformat";
    readRecords(new CsvInputFormat(), "${file("a\n1\n")}").next().then(({ value }) => console.log(value.value.a));`;
  const outfile = join(folder(), format === "esm" ? "app.mjs" : "app.cjs");
  await build({
    stdin: { contents: code, resolveDir: ROOT },
    bundle: true,
    platform: "node",
    format,
    outfile,
    external: ["bullmq", "ioredis"],
    logLevel: "error",
  });
  expect(await run("node", [outfile])).toEqual({ status: 0, stdout: "1\n", stderr: "" });
});
