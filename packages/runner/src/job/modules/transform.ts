/**
 * Turns a module that Node cannot import into a function. oxc strips the types, and rewrites imports
 * and exports as calls. It takes a few milliseconds, so nothing is cached on disk.
 */
import { createRequire } from "node:module";
import { compileFunction } from "node:vm";
import type { OxcError, TransformOptions } from "oxc-transform";
import { onOriginalLines, type Stage } from "./lines.ts";
import { remembered } from "./memo.ts";
import { compilerOptionsFor, type ImportKind, isTypeScript } from "./resolve.ts";

const require = createRequire(import.meta.url);
const oxc = (): typeof import("oxc-transform") => require("oxc-transform");

/** Transformed code imports its helpers from this package, which is a dependency of ours. */
export const HELPERS = "@oxc-project/runtime/";
const COMMONJS_NAMES = ["require", "module", "exports", "__filename", "__dirname"];
const LITERAL_REQUIRE = /\brequire\("([^"\\]+)"\)/g;
const COMPUTED_IMPORT = /(__vite_ssr_dynamic_import__|(?<![.\w])require)\((?!"[^"]*"[,)])/;

/** What a module's function is given. */
export interface ModuleScope {
  __vite_ssr_exports__: object;
  __vite_ssr_import__(specifier: string, metadata?: { importedNames?: string[] }): unknown;
  __vite_ssr_dynamic_import__(specifier: string): Promise<unknown>;
  __vite_ssr_exportAll__(from: object): void;
  __vite_ssr_import_meta__: object;
  require(specifier: string): unknown;
  module: { exports: unknown };
  exports: object;
  __filename: string;
  __dirname: string;
}

export class TransformedModule {
  /** What it imports by a literal name, at its top or later. */
  readonly imports: { specifier: string; kind: ImportKind }[];
  readonly isEsm: boolean;
  /** Whether it is an ES module that counts on `require` or `__dirname`, which Node does not give it. */
  readonly needsCommonJsNames: boolean;
  /** Whether it imports by a name that it works out, which only this loader can follow. */
  readonly hasComputedImport: boolean;
  readonly #path: string;
  readonly #stripped: Stage;
  readonly #rewritten: Stage;

  /** Throws a `SyntaxError` that names the line. */
  constructor(path: string, text: string) {
    this.#path = path;
    this.#stripped = remembered(["strip", path, text], () => strip(path, text.replace(/^#!.*/, "")));
    const { deps, dynamicDeps, ...rewritten } = remembered(["rewrite", path, this.#stripped.code], () =>
      rewrite(path, this.#stripped),
    );
    const { code } = rewritten;
    this.#rewritten = rewritten;
    this.imports = [
      ...[...deps.sort(), ...dynamicDeps.sort()].map((specifier) => ({ specifier, kind: "import" as const })),
      ...[...code.matchAll(LITERAL_REQUIRE)].map(([, specifier]) => ({
        specifier,
        kind: "require" as const,
      })),
    ].filter(({ specifier }) => !specifier.startsWith(HELPERS));
    this.isEsm = /__vite_ssr_(exports|exportAll|import|import_meta)__/.test(code);
    this.hasComputedImport = COMPUTED_IMPORT.test(code);
    this.needsCommonJsNames =
      this.isEsm && remembered(["names", code], () => usesCommonJsNames(path, this.#stripped.code));
  }

  /** Runs the module. With `isAsync` that gives a promise, and its imports may give promises too. */
  run(scope: ModuleScope, isAsync: boolean): unknown {
    const compile = (stage: Stage): ((...values: unknown[]) => () => unknown) => {
      const lines = onOriginalLines(stage);
      const body = isAsync ? lines : lines.replaceAll("await __vite_ssr_import__(", "__vite_ssr_import__(");
      // The inner function lets the module declare a `require` of its own.
      const code = `return ${isAsync ? "async " : ""}function () { ${this.isEsm ? '"use strict";' : ""}${body}\n}`;
      return compileFunction(code, Object.keys(scope), { filename: this.#path }) as never;
    };
    let outer: ReturnType<typeof compile>;
    try {
      outer = compile(this.#rewritten);
    } catch (error) {
      if (!/@|\baccessor\b/.test(this.#stripped.code)) throw error;
      outer = compile(rewrite(this.#path, lowerDecorators(this.#stripped)));
    }
    return outer(...Object.values(scope)).call(this.isEsm ? undefined : scope.exports);
  }
}

/** What the tsconfig above a file says about how to transform it. */
export function settingsFor(path: string, text: string): TransformOptions {
  const mayMatter =
    isTypeScript(path) || (path.endsWith("js") && text.includes("@") && !path.includes("node_modules"));
  const options = mayMatter ? compilerOptionsFor(path) : {};
  const assignsFields = options.useDefineForClassFields === false;
  return {
    decorator: {
      legacy: options.experimentalDecorators === true,
      emitDecoratorMetadata: options.emitDecoratorMetadata === true,
    },
    assumptions: { setPublicClassFields: assignsFields },
    typescript: { removeClassFieldsWithoutInitializer: assignsFields },
  };
}

function strip(path: string, text: string): Stage {
  const { code, map, errors } = oxc().transformSync(path, text, {
    sourceType: /^\s*(import|export)\b|\bimport\.meta\b|\bawait\b/m.test(text) ? "unambiguous" : "commonjs",
    target: "node20.19",
    sourcemap: true,
    ...settingsFor(path, text),
  });
  const error = errors.find(({ severity }) => severity === "Error");
  if (error) throw syntaxError(path, text, error);
  return { code, maps: [map] };
}

function rewrite(path: string, { code, maps }: Stage): Stage & { deps: string[]; dynamicDeps: string[] } {
  const { map, ...result } = oxc().moduleRunnerTransformSync(`${path}.mjs`, code, { sourcemap: true });
  return { ...result, maps: [map, ...maps] };
}

/** Neither V8 nor oxc knows standard decorators. esbuild does, and is slow to start, so only such modules meet it. */
function lowerDecorators({ code, maps }: Stage): Stage {
  if (typeof WebAssembly === "undefined")
    throw new Error("standard decorators need WebAssembly, which --jitless turns off");
  const esbuild: typeof import("esbuild-wasm") = require("esbuild-wasm");
  const result = esbuild.transformSync(code, { target: "es2022", sourcemap: true, keepNames: true });
  return { code: result.code, maps: [JSON.parse(result.map), ...maps] };
}

/** `define` replaces only names that the module does not declare. One that asks `typeof require` can do without. */
function usesCommonJsNames(path: string, code: string): boolean {
  if (!new RegExp(`\\b(${COMMONJS_NAMES.join("|")})\\b`).test(code)) return false;
  const define = Object.fromEntries(COMMONJS_NAMES.map((name) => [name, `__undeclared_${name}`]));
  const marked = oxc().transformSync(`${path}.mjs`, code, { define }).code;
  return Object.values(define).some((mark) => marked.includes(mark) && !marked.includes(`typeof ${mark}`));
}

function syntaxError(path: string, text: string, { message, labels }: OxcError): SyntaxError {
  const line = Buffer.from(text)
    .toString("utf8", 0, labels[0]?.start ?? 0)
    .split("\n").length;
  return new SyntaxError(`${message} (at ${path}:${line})`);
}
