// Every thread of every job loads the library, and Node loads CommonJS in half the time of ES modules.
// So the bundle is CommonJS, and the two public entries are small ES modules that pass its names on.
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";

function writePublicEntry(name) {
  const exported = Object.keys(createRequire(import.meta.url)(`./dist/${name}.cjs`));
  // The bundler adds names with a dollar sign, for its own files to import.
  const names = exported.filter((one) => !one.includes("$"));
  writeFileSync(
    `dist/${name}.js`,
    `import library from "./${name}.cjs";\n\nexport const { ${names.join(", ")} } = library;\n`,
  );
  writeFileSync(`dist/${name}.d.ts`, `/// <reference types="node" />\nexport * from "./${name}.cjs";\n`);
}

/**
 * The esbuild package has an install script, which npm warns about. So this package depends on esbuild's
 * programs, which have none, and carries the one file that calls them. That copy runs a process for each
 * call, and heeds neither the working directory nor the settings of a user's own esbuild.
 */
function copyEsbuild() {
  const { resolve } = createRequire(import.meta.url);
  const settings = { ESBUILD_WORKER_THREADS: '"0"', ESBUILD_MAX_BUFFER: "Infinity" };
  const code = readFileSync(resolve("esbuild"), "utf8")
    .replaceAll(/process\.env\.(ESBUILD_\w+)/g, (_, name) => settings[name] ?? "undefined")
    .replace("defaultWD = process.cwd()", "defaultWD = __dirname")
    .replaceAll('require.resolve("esbuild")', "__filename");
  mkdirSync("dist/esbuild/lib", { recursive: true });
  writeFileSync("dist/esbuild/lib/main.js", code);
  writeFileSync("dist/esbuild/package.json", '{ "type": "commonjs" }\n');
  copyFileSync(resolve("esbuild/LICENSE.md"), "dist/esbuild/LICENSE.md");
}

/**
 * The parts of the library that a thread loads only once it uses them, by the paths of their modules. A format's `index.ts`
 * holds its public class, and so is no part of these. The command line loads `spawn` before all else.
 */
const PARTS = {
  spawn: /runner.src.execute.spawn/,
  describers: /formats.src.([\w-]+.describe|shared.describer)/,
  printer: /formats.src.json.(printer|kernel\.generated|constants)/,
  csv: /formats.src.csv.(?!index|writer|options|joiner|table-row)/,
  json: /formats.src.json.(?!index|writer|layout|framing)/,
  xml: /formats.src.xml.(?!index|element)/,
  lines: /formats.src.text.(?!index|writer)/,
  binary: /formats.src.(avro|sequence-file).(?!index)/,
  custom: /formats.src.custom.(syntax|block-unit)/,
  planner: /core.src.plan.(?!options|sizes)|core.src.format.prefetcher/,
  output: /runner.src.(output.(?!fold-output)|job.identity)/,
  zip: /storage.src.zip/,
  hdfs: /packages.hdfs.src/,
  caller:
    /runner.src.(\w+\.ts|sink.(sink|open)|output.fold-output|execute.(pool|loan|threads|inline|schedule|seams|cores|redis.link))/,
};

/** All else that the public entry imports at once is one file, since each file takes time to load. */
function chunkOf(id, graph) {
  const isEager = (module, seen = new Set()) =>
    /inputformat.src.index\.ts$/.test(module) ||
    (seen.size < seen.add(module).size &&
      graph.getModuleInfo(module)?.importers.some((by) => isEager(by, seen)));
  if (/inputformat.src.index\.ts$/.test(id) || !isEager(id)) return null;
  return Object.keys(PARTS).find((name) => PARTS[name].test(id)) ?? "library";
}

/** Moves each `require` of a part to where its names are used. */
function withLazyParts(code) {
  const part = `require\\(.\\./(?:${Object.keys(PARTS).join("|")})-[^)]+\\)`;
  let lazy = code
    .replace(new RegExp(`^${part};`, "gm"), "")
    .replace(
      /^exports\.(\w+) = (require_\w+\.\w+);/gm,
      'Object.defineProperty(exports, "$1", { enumerable: true, get: () => $2 });',
    );
  for (const [line, name, call] of code.matchAll(new RegExp(`^const (\\w+) = (${part});`, "gm")))
    lazy = lazy
      .replace(line, `let ${name};`)
      .replaceAll(new RegExp(`\\b${name}\\.`, "g"), `(${name} ??= ${call}).`);
  return lazy;
}

/**
 * Lets each optional member be `undefined`, which the code takes for left out, in projects that set `exactOptionalPropertyTypes`.
 * A method cannot be, so those of options become members that are functions.
 */
function withUndefinedOptions(declarations) {
  return declarations.replace(/^interface (\w+).*?^}/gms, (body, name) =>
    body
      .replace(/^( {2}\w+\?)(\(.*\)): (.+);$/gm, name.endsWith("Options") ? "$1: $2 => $3;" : "$&")
      .replace(/^( {2}(?:readonly )?\w+\?): (.+);$/gm, (line, member, type) =>
        type.includes("=>")
          ? `${member}: (${type}) | undefined;`
          : type.endsWith("undefined")
            ? line
            : `${member}: ${type} | undefined;`,
      ),
  );
}

/** Rewrites each file of the bundle. */
const finish = {
  name: "finish",
  renderChunk: (code, { fileName }) =>
    fileName.endsWith(".cjs")
      ? withLazyParts(code)
          // Getters would be slow to define and to call. Only a name that may change needs one.
          .replace(
            /^Object\.defineProperty\(exports, .([\w$]+)., \{\s+enumerable: true,\s+get: function ?\(\) \{\s+return ([\w$]+);\s+\}\s+\}\);/gm,
            (getter, name, local) =>
              code.includes(`\nlet ${local}`) ? getter : `exports.${name} = ${local};`,
          )
          // An app that bundles the library into an ES module has neither `require` nor `__filename`.
          .replaceAll(/\brequire\((?="(node:\w|url"))/g, "process.getBuiltinModule(")
          .replaceAll(
            "(__filename)",
            '(typeof __filename === "string" ? __filename : (process.argv[1] ?? "."))',
          )
          // V8 reads and parses a file faster if it is all ASCII.
          .replace(/[\x80-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
      : null,
};

const codeSplitting = { includeDependenciesRecursively: false, groups: [{ name: chunkOf }] };

export default {
  entry: {
    index: "packages/inputformat/src/index.ts",
    testkit: "packages/inputformat/src/testkit.ts",
    "built-in.format": "packages/cli/src/built-in.format.ts",
    worker: "packages/inputformat/src/worker.ts",
    cli: "packages/cli/src/start.ts",
    "compact.job": "packages/inputformat/src/compact/compact.job.ts",
    "records.job": "packages/cli/src/records.job.ts",
  },
  format: "cjs",
  cjsDefault: false,
  // The declarations keep the comments.
  outputOptions: (options, _, { cjsDts }) =>
    cjsDts ? options : { ...options, comments: false, strict: true, codeSplitting },
  inputOptions: { optimization: { inlineConst: true }, preserveEntrySignatures: "allow-extension" },
  plugins: [finish],
  dts: true,
  logLevel: "warn",
  checks: { legacyCjs: false },
  hooks: {
    "build:done"() {
      for (const name of ["index", "testkit"]) writePublicEntry(name);
      for (const name of readdirSync("dist").filter((one) => one.endsWith(".d.cts")))
        writeFileSync(`dist/${name}`, withUndefinedOptions(readFileSync(`dist/${name}`, "utf8")));
      copyEsbuild();
    },
  },
};
