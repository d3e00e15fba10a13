/** The modules that a job's own code imports, and whether Node can import each as it is. */
import { readFileSync } from "node:fs";
import { sep } from "node:path";
import { fileURLToPath } from "node:url";
import { crc32 } from "node:zlib";
import {
  forgetResolved,
  isNotAFile,
  isTypeScript,
  type Resolved,
  resolveAsNode,
  resolveImport,
} from "./resolve.ts";
import { TransformedModule } from "./transform.ts";

/** The names of the package's own entries. A job always gets them from the copy that runs it. */
export const LIBRARY: RegExp = /^inputformat(\/testkit)?$/;

export interface Source {
  path: string;
  text: string;
  checksum: number;
  /** The files that it imports. Those of a package are left to Node, and not listed. */
  imports: Resolved[];
  /** Whether anything in this file itself is more than Node can do. */
  needsTransform: boolean;
  /** Left out for a package, and for a file with a syntax error. */
  transformed?: TransformedModule;
}

export class ModuleGraph {
  readonly #libraryFolder: string;
  readonly #sources = new Map<string, Source>();

  constructor(libraryFolder: URL) {
    this.#libraryFolder = fileURLToPath(libraryFolder);
  }

  /** A module and all that it leads to, as the files are now, in an order that depends on their text alone. */
  scan(entry: Resolved): Source[] {
    forgetResolved();
    this.#sources.clear();
    this.#sources.set(entry.path, this.#read(entry, true));
    return this.#reach(entry);
  }

  sourceOf(module: Resolved): Source {
    const source = this.#sources.get(module.path) ?? this.#read(module, false);
    this.#sources.set(module.path, source);
    return source;
  }

  /** Whether Node can import a module, and so all that it leads to. */
  isNative(module: Resolved): boolean {
    return (
      !this.sourceOf(module).needsTransform && !this.#reach(module).some((source) => source.needsTransform)
    );
  }

  #reach(from: Resolved): Source[] {
    const reached = new Set([this.sourceOf(from)]);
    for (const { imports } of reached) {
      for (const module of imports) {
        if (!module.path.startsWith(this.#libraryFolder)) reached.add(this.sourceOf(module));
      }
    }
    return [...reached];
  }

  #read({ path, manifest, isCommonJs }: Resolved, isEntry: boolean): Source {
    const text = readFileSync(path, "utf8");
    const source: Source = {
      path,
      text,
      checksum: crc32(text),
      imports: [],
      needsTransform: isTypeScript(path),
    };
    if (!/\.[cm]?[jt]s$/.test(path)) return source;
    if (path.includes(`${sep}node_modules${sep}`) && !isEntry && !source.needsTransform) {
      // The version in its manifest stands for the rest of the package.
      return { ...source, imports: manifest ? [{ path: manifest, manifest, isCommonJs: false }] : [] };
    }
    try {
      source.transformed = new TransformedModule(path, text);
    } catch {
      // The error is met again if the module is really loaded.
      return source;
    }
    const { imports, isEsm, needsCommonJsNames } = source.transformed;
    source.needsTransform ||= needsCommonJsNames || (isEsm && isCommonJs);
    for (const { specifier, kind } of imports) {
      if (isNotAFile(specifier)) continue;
      const byNode = source.needsTransform ? undefined : resolveAsNode(specifier, path, kind)?.path;
      if (LIBRARY.test(specifier)) {
        source.needsTransform ||= !byNode?.startsWith(this.#libraryFolder);
        continue;
      }
      const module = resolveImport(specifier, path, kind);
      if (module) source.imports.push(module);
      // Node imports JSON only with an attribute, and only as a default export.
      const isBareJson =
        kind === "import" && byNode?.endsWith(".json") && !/\btype\s*:\s*["']json/.test(text);
      source.needsTransform ||= module?.path !== byNode || isBareJson === true;
    }
    return source;
  }
}
