/**
 * Evaluates a job's modules, each once in a thread. Node imports all that it can, which shares those
 * modules with the caller's own imports. The rest, such as TypeScript, runs as compiled functions.
 */
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { compileFunction } from "node:vm";
import type { Host } from "../host.ts";
import type { Compiled } from "./compile.ts";
import { isOwnCode, LIBRARY, reach, type Source, scan } from "./graph.ts";
import { type ImportKind, isNotAFile, resolveImport } from "./resolve.ts";

export type Namespace = Record<string, unknown>;

/** A module that is run here. It exists from the moment that it starts, so that cycles of imports can end. */
interface Instance {
  module: { exports: unknown };
  finished?: unknown;
  /** The module whose evaluation this one is waiting for. */
  waitsFor?: Instance;
}

export class ModuleLoader {
  readonly libraryFolder: string;
  readonly #host: Host;
  readonly #sources = new Map<string, Source>();
  readonly #instances = new Map<string, Instance>();
  /** The files whose text this thread can no longer exchange, beside those with an instance. */
  readonly #held = new Set<string>();

  constructor(host: Host) {
    this.#host = host;
    this.libraryFolder = fileURLToPath(host.folder);
  }

  /** What this thread has loaded from a path, if anything. */
  held(path: string): Source | undefined {
    return this.#held.has(path) || this.#instances.has(path) ? this.#sources.get(path) : undefined;
  }

  hold(path: string): void {
    for (const source of this.reach(path)) this.#held.add(source.path);
  }

  /** Each source gets a copy of its links, since this thread adds those of computed imports. */
  add(sources: Iterable<Source>): void {
    for (const source of sources)
      if (!this.held(source.path)) this.#sources.set(source.path, { ...source, links: { ...source.links } });
  }

  /** A module and all that it leads to, also by the names that this thread has computed so far. */
  reach(path: string): Source[] {
    return reach(path, (to) => this.#sources.get(to) ?? this.#scan(to));
  }

  async import(path: string, importer?: Instance): Promise<Namespace> {
    if (/\.(json|node)$/.test(path)) return namespaceOf(this.#require(path));
    if (this.#isNative(path)) {
      try {
        const namespace = await import(pathToFileURL(path).href);
        // Node finds only those names of a CommonJS module that it can see without running it.
        const required = createRequire(path).cache[path];
        return required && required.exports === namespace.default
          ? namespaceOf(namespace.default)
          : namespace;
      } catch (error) {
        if (!isRefusedByNode(error)) throw error;
      }
    }
    const instance = this.#instances.get(path) ?? this.#run(path, true);
    let awaited: Instance | undefined = instance;
    while (awaited && awaited !== importer) awaited = awaited.waitsFor;
    if (!awaited) {
      if (importer) importer.waitsFor = instance;
      await Promise.resolve(instance.finished).finally(() => delete importer?.waitsFor);
    }
    return namespaceOf(instance.module.exports);
  }

  #require(path: string): unknown {
    if (this.#isNative(path)) {
      try {
        const exports = createRequire(path)(path);
        if (path.endsWith(".json")) this.hold(path);
        return exports;
      } catch (error) {
        if (!isRefusedByNode(error)) throw error;
      }
    }
    return (this.#instances.get(path) ?? this.#run(path, false)).module.exports;
  }

  #isNative(path: string): boolean {
    if (this.#instances.has(path)) return false;
    if (path.startsWith(this.libraryFolder)) return true;
    return (
      !(isOwnCode(path) || this.#sources.has(path)) || this.reach(path).every(({ isNative }) => isNative)
    );
  }

  #scan(path: string, compiles = isOwnCode(path)): Source {
    const found = scan([path], this.libraryFolder, this.#sources, compiles);
    for (const source of found) this.#sources.set(source.path, source);
    return found[0];
  }

  #run(path: string, isAsync: boolean): Instance {
    const instance: Instance = { module: { exports: {} } };
    // A module that failed is forgotten, so that it can be loaded again once it is fixed.
    const forget = (error: unknown): never => {
      for (const known of [this.#instances, this.#held, this.#sources]) known.delete(path);
      throw error;
    };
    const run = (): unknown => {
      const { code, isEsm, syntaxError } =
        this.#sources.get(path)?.compiled ?? (this.#scan(path, true).compiled as Compiled);
      if (syntaxError) throw new SyntaxError(syntaxError);
      const scope = this.#scopeFor(path, instance, isAsync);
      const body = isAsync ? code : code.replaceAll("await __import(", "__import(");
      // The inner function lets the module declare a `require` of its own.
      const text = `return ${isAsync ? "async " : ""}function () { ${isEsm ? '"use strict";' : ""}${body}\n}`;
      const outer = compileFunction(text, Object.keys(scope), { filename: path });
      return outer(...Object.values(scope)).call(isEsm ? undefined : instance.module.exports);
    };
    this.#instances.set(path, instance);
    try {
      instance.finished = isAsync ? Promise.resolve().then(run).catch(forget) : void run();
    } catch (error) {
      forget(error);
    }
    return instance;
  }

  #scopeFor(path: string, instance: Instance, isAsync: boolean): Record<string, unknown> {
    const [url, nodeRequire] = [pathToFileURL(path).href, createRequire(path)];
    const { links } = this.#sources.get(path) as Source;
    const find = (specifier: string, kind: ImportKind): string | undefined =>
      links[`${kind} ${specifier}`] ??
      (isNotAFile(specifier) ? undefined : resolveImport(specifier, path, kind));
    const link = (specifier: string, kind: ImportKind): string => {
      const to = find(specifier, kind);
      if (!to) throw notFound(specifier, path, kind);
      if (!links[`${kind} ${specifier}`] && !to.startsWith(this.libraryFolder)) {
        this.hold(to);
        links[`${kind} ${specifier}`] = to;
      }
      return to;
    };
    const require = (specifier: string, kind: ImportKind = "require"): unknown => {
      if (LIBRARY.test(specifier)) return this.#host.require(specifier);
      return isNotAFile(specifier) ? nodeRequire(specifier) : this.#require(link(specifier, kind));
    };
    const importLater = async (given: string | URL): Promise<unknown> => {
      const specifier = String(given);
      if (LIBRARY.test(specifier)) return require(specifier);
      return isNotAFile(specifier) ? import(specifier) : this.import(link(specifier, "import"), instance);
    };
    const resolve = (specifier: string): string => {
      const found = find(specifier, "import");
      return found ? pathToFileURL(found).href : new URL(specifier, url).href;
    };
    return {
      __import: (specifier: string, names: string[]) =>
        isAsync
          ? importLater(specifier).then((namespace) => withNames(namespace, names, specifier))
          : withNames(namespaceOf(require(specifier, "import")), names, specifier),
      __importLater: importLater,
      __namespace: (exports: object) =>
        Object.defineProperty(exports, Symbol.toStringTag, { value: "Module" }),
      __meta: { url, filename: path, dirname: dirname(path), env: process.env, resolve },
      require: Object.assign((specifier: string) => require(specifier), nodeRequire, {
        resolve: (specifier: string, options?: { paths?: string[] }) =>
          (!options && find(specifier, "require")) || nodeRequire.resolve(specifier, options),
      }),
      module: instance.module,
      exports: instance.module.exports,
      __filename: path,
      __dirname: dirname(path),
    };
  }
}

function notFound(specifier: string, importer: string, kind: ImportKind): Error {
  const error = new Error(`Cannot find the module "${specifier}", which ${importer} imports`);
  return Object.assign(error, { code: kind === "import" ? "ERR_MODULE_NOT_FOUND" : "MODULE_NOT_FOUND" });
}

/** Whether Node could not link a module, which may load once it is compiled. A name that it cannot find has no code. */
function isRefusedByNode(error: unknown): boolean {
  return (
    /^ERR_(MODULE_NOT_FOUND|UNKNOWN_FILE_EXT|UNSUPPORTED_|IMPORT_A|PACKAGE_PATH|REQUIRE_ESM)/.test(
      Object(error).code,
    ) ||
    (error instanceof SyntaxError && /\b(im|ex)port\b/i.test(error.message))
  );
}

/** Makes the use of a name that an ES module lacks an error. An import that is never used may be of a type. */
function withNames(namespace: unknown, names: string[], specifier: string): unknown {
  if (!isNamespace(namespace) || names.every((name) => name in namespace)) return namespace;
  return new Proxy(namespace, {
    get(target, name: string) {
      if (name in target || !names.includes(name)) return target[name];
      throw new SyntaxError(`The module "${specifier}" has no export named ${name}`);
    },
  });
}

function isNamespace(value: unknown): value is Namespace {
  return Object(value)[Symbol.toStringTag] === "Module";
}

/** How an ES module sees exports. Those of CommonJS or JSON are its default export, and each member has its name. */
function namespaceOf(exported: unknown): Namespace {
  if (isNamespace(exported)) return exported;
  const members = Object(exported);
  // Inherited and hidden members can be imported by name too.
  const namespace = Object.create(
    new Proxy({}, { get: (_, name) => (name === "then" ? undefined : members[name]) }),
  );
  const names = Array.isArray(exported) || typeof exported === "string" ? [] : Object.keys(members);
  for (const name of names.filter((key) => key !== "default"))
    Object.defineProperty(namespace, name, { enumerable: true, get: () => members[name] });
  return Object.defineProperty(namespace, "default", { enumerable: true, value: exported });
}
