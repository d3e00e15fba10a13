/** The modules that a job's own code imports, and whether Node can import each as it is. */
import { existsSync, readFileSync } from "node:fs";
import { sep } from "node:path";
import { fileURLToPath } from "node:url";
import { crc32 } from "node:zlib";
import { isNotAFile, isTypeScript, type Resolved, resolveAsNode, resolveImport } from "./resolve.ts";
import { settingsFor, TransformedModule } from "./transform.ts";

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

  /** A module and all that it leads to, in an order that depends on their text alone. */
  scan(entry: Resolved): Source[] {
    this.#sources.clear();
    this.#sources.set(entry.path, this.#read(entry, true));
    return this.reach(entry);
  }

  sourceOf(module: Resolved): Source {
    const source = this.#sources.get(module.path) ?? this.#read(module, false);
    this.#sources.set(module.path, source);
    return source;
  }

  /** Whether Node can import a module, and so all that it leads to. */
  isNative(module: Resolved): boolean {
    return (
      !this.sourceOf(module).needsTransform && !this.reach(module).some((source) => source.needsTransform)
    );
  }

  reach(from: Resolved): Source[] {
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
      checksum: sourceChecksum(path, text),
      imports: [],
      needsTransform: isTypeScript(path) || path.endsWith(".jsx"),
    };
    if (!/\.([cm]?[jt]s|[jt]sx)$/.test(path)) return source;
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
    const { imports, isEsm, needsCommonJsNames, hasComputedImport } = source.transformed;
    source.needsTransform ||= needsCommonJsNames || hasComputedImport || (isEsm && isCommonJs);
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

/** Covers the compiler settings that change what a file means, and not the line endings of a checkout. */
function sourceChecksum(path: string, text: string): number {
  return crc32(JSON.stringify(settingsFor(path, text)), crc32(text.replaceAll("\r\n", "\n")));
}

/** The checksums of the same files as they are now. */
export function sourcesNow(sources: Record<string, number>): Record<string, number> {
  const checksumNow = (path: string): number =>
    existsSync(path) ? sourceChecksum(path, readFileSync(path, "utf8")) : -1;
  return Object.fromEntries(Object.keys(sources).map((path) => [path, checksumNow(path)]));
}
