/**
 * Has esbuild turn each file into the body of a function, which any thread can run without it. esbuild
 * writes CommonJS, whose `require` calls become awaited imports here. That leans on the exact text of
 * its output, so the package pins its version. Each call is one process, which has ended when it returns.
 */
import { createRequire } from "node:module";
import { dirname, extname, resolve } from "node:path";
import { append } from "@inputformat/core";
import type { BuildFailure, BuildOptions, Loader } from "esbuild";
import type { File } from "./file.ts";
import { onOriginalLines } from "./lines.ts";
import { refusingLostMetadata, withMetadata } from "./metadata.ts";
import { isTypeScript } from "./resolve.ts";

export interface Compiled {
  /** It sees the names that `scopeFor` in loader.ts gives it. */
  code: string;
  /** A syntax error counts only once the file is loaded. */
  syntaxError?: string;
  isEsm: boolean;
  /** Whether the file holds what Node cannot run as it is, such as a decorator, or `__dirname` beside `import`. */
  isBeyondNode: boolean;
}

const COMMONJS_NAMES = ["require", "module", "exports", "__filename", "__dirname"];
const STATIC_IMPORT = /^(var (\S+) = |__reExport\(\S+ )(?:__toESM\()?require\((.+?["'])\)(?:, 1\)|\))?/gm;
/** An operator of the same width and rank as `await`. */
const AWAIT = "~-~+~";

const TO_COMMONJS: BuildOptions = {
  format: "cjs",
  sourcemap: "external",
  supported: { "dynamic-import": false },
  // The prefix tells the file's own use of these names from esbuild's.
  define: {
    "import.meta": "__meta",
    ...Object.fromEntries(COMMONJS_NAMES.map((name) => [name, `__own_${name}`])),
  },
};

/** Files with the same settings share a process. */
export function compile(files: File[]): Map<string, Compiled> {
  const compiled = new Map<string, Compiled>();
  const batches = new Map<string, File[]>();
  for (const file of files) {
    // esbuild would drop an import of no names from TypeScript, and its side effects with it.
    const text = withMetadata(file).replace(/(?<=(?:^|;) *)(im|ex)port *\{ *\} *from\b/gm, "import");
    const key = JSON.stringify(optionsFor(file));
    if (text === file.text) append(batches, key, file);
    else compiled.set(file.path, compileAlone({ ...file, text }));
  }
  for (const batch of batches.values()) {
    const entryPoints = batch.map(({ path }, index) => ({ in: path, out: String(index) }));
    try {
      const outputs = build({ ...optionsFor(batch[0]), ...TO_COMMONJS, entryPoints });
      for (const [index, file] of batch.entries())
        compiled.set(file.path, finish(file, outputs[`${index}.js`], outputs[`${index}.js.map`]));
    } catch (error) {
      const failed = (error as BuildFailure).errors?.map(({ location }) =>
        resolve("/", location?.file ?? ""),
      );
      const blamed = batch.filter(({ path }) => failed?.includes(path));
      for (const file of blamed.length > 0 ? blamed : batch) compiled.set(file.path, compileAlone(file));
      for (const entry of compile(batch.filter(({ path }) => !compiled.has(path)))) compiled.set(...entry);
    }
  }
  return compiled;
}

/**
 * esbuild allows no top-level `await` in CommonJS, so this first gets plain JavaScript, and hides each `await`
 * in that. The first step spells out `??`, which esbuild would drop after an operator that gives a number.
 */
function compileAlone(file: File): Compiled {
  const options = optionsFor(file);
  const loader =
    options.loader?.[extname(file.path)] ?? (extname(file.path).replace(/\.[cm]?/, "") as Loader);
  try {
    const supported = { "for-await": false, "nullish-coalescing": false, using: false };
    const plain = build({
      ...options,
      supported,
      sourcemap: "inline",
      stdin: { contents: file.text, loader },
    });
    const contents = plain["stdin.js"].replace(/(?<![.#$\w])await(?= [^=])/g, AWAIT);
    const outputs = build({ ...TO_COMMONJS, stdin: { contents } });
    const code = outputs["stdin.js"].replaceAll(`${AWAIT} `, AWAIT).replaceAll(AWAIT, "await ");
    return finish(file, code, outputs["stdin.js.map"]);
  } catch (error) {
    const [{ text, location } = {}] = (error as BuildFailure).errors ?? [];
    if (!location) throw error;
    return {
      code: "",
      syntaxError: `${text} (at ${file.path}:${location.line})`,
      isEsm: false,
      isBeyondNode: true,
    };
  }
}

function optionsFor({ path, text, settings }: File): BuildOptions {
  // Only esbuild's parser of TypeScript knows experimental decorators.
  const asTypeScript = settings.legacy && !isTypeScript(path) && /^[^*"'/\n]*@\w/m.test(text);
  const compilerOptions = {
    experimentalDecorators: settings.legacy,
    useDefineForClassFields: !settings.assignsFields,
    verbatimModuleSyntax: asTypeScript,
  };
  return { tsconfigRaw: { compilerOptions }, loader: asTypeScript ? { [extname(path)]: "ts" } : {} };
}

/** Gives the text of each output by its name. */
function build(options: BuildOptions): Record<string, string> {
  const esbuild: typeof import("esbuild") = createRequire(import.meta.url)("./esbuild/lib/main.js");
  const { outputFiles } = esbuild.buildSync({
    ...options,
    target: `node${Number.parseInt(process.versions.node, 10)}`,
    platform: "neutral",
    jsx: "automatic",
    charset: "utf8",
    legalComments: "none",
    sourcesContent: false,
    logLevel: "silent",
    absWorkingDir: resolve("/"),
    outdir: "out",
    write: false,
  });
  return Object.fromEntries(
    outputFiles.map(({ path, text }) => [path.slice(dirname(path).length + 1), text]),
  );
}

function finish(file: File, output: string, sourceMap: string): Compiled {
  // Imports come before any code of the file's own, so what looks like one in a template literal is left alone.
  const isCode = (index: number): boolean => output.lastIndexOf("`", index) < 0;
  const head = output.replace(STATIC_IMPORT, (all, start, name = "", specifier, index) => {
    const uses = name.startsWith("import_") ? output.split(new RegExp(`\\b${name}\\.(?=([\\w$]+))`)) : [];
    const names = JSON.stringify([...new Set(uses.filter((_, at) => at % 2 === 1))]);
    return isCode(index) ? `${start}await __import(${specifier}, ${names})` : all;
  });
  const code = head
    .replace(/^#!.*/, "")
    .replace(/^(module\.exports = )__toCommonJS\(/m, "$1__namespace(")
    .replaceAll("Promise.resolve().then(() => __toESM(require(", "(Promise.resolve(__importLater(");
  const isEsm = /\b(await __import\(|__namespace\(|__meta\b)/.test(code);
  // A file that asks `typeof require` can do without it.
  const needs = (name: string): boolean =>
    code.includes(`__own_${name}`) && !code.includes(`typeof __own_${name}`);
  return {
    code: refusingLostMetadata(
      file,
      onOriginalLines(code, sourceMap).replace(/\b__own_(?=require|module|exports|__)/g, ""),
    ),
    isEsm,
    isBeyondNode:
      /^var __(decorate\w+|using|privateAdd) =/m.test(code) || (isEsm && COMMONJS_NAMES.some(needs)),
  };
}
