/** Finds the file that an import names, as TypeScript and bundlers do, and says whether Node would find the same. */
import { createRequire, isBuiltin } from "node:module";
import { dirname } from "node:path";
import type { ResolveResult, ResolverFactory, TsconfigCompilerOptions } from "oxc-resolver";
import { memo, remembered } from "./memo.ts";

export type ImportKind = "import" | "require";

export interface Resolved {
  path: string;
  /** The `package.json` above it, if any. */
  manifest: string | undefined;
  /** Whether its extension or its package makes it CommonJS to Node. */
  isCommonJs: boolean;
}

type Resolvers = Record<"node" | "lenient" | "tsconfig", ResolverFactory>;

const resolvers: Partial<Record<ImportKind, Resolvers>> = {};

function resolversFor(kind: ImportKind): Resolvers {
  if (resolvers[kind]) return resolvers[kind];
  const { ResolverFactory } = createRequire(import.meta.url)("oxc-resolver") as typeof import("oxc-resolver");
  const conditionNames = ["node", "node-addons", "module-sync", kind];
  const lenient = {
    conditionNames,
    moduleType: true,
    extensions: [".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".tsx", ".jsx", ".json", ".node"],
    extensionAlias: { ".js": [".js", ".ts", ".tsx"], ".mjs": [".mjs", ".mts"], ".cjs": [".cjs", ".cts"] },
  };
  const node = new ResolverFactory({ conditionNames, moduleType: true, fullySpecified: kind === "import" });
  resolvers[kind] = {
    node,
    lenient: node.cloneWithOptions(lenient),
    tsconfig: node.cloneWithOptions({ ...lenient, tsconfig: "auto" }),
  };
  return resolvers[kind];
}

export function isTypeScript(path: string): boolean {
  return /\.([cm]?ts|tsx)$/.test(path);
}

/** Whether an import names something other than a file: a module of Node's, or a `data:` URL. */
export function isNotAFile(specifier: string): boolean {
  return isBuiltin(specifier) || /^(?!file:)[a-z]{2,}:/.test(specifier);
}

export function resolveAsNode(specifier: string, importer: string, kind: ImportKind): Resolved | undefined {
  return remembered(["node", specifier, importer, kind], () =>
    resolvedOf(resolversFor(kind).node.sync(dirname(importer), specifier)),
  );
}

/** Also follows a tsconfig's `paths`, adds extensions, and takes `./a.js` for `./a.ts`. */
export function resolveImport(specifier: string, importer: string, kind: ImportKind): Resolved | undefined {
  return remembered(["import", specifier, importer, kind], () => resolveAnyhow(specifier, importer, kind));
}

function resolveAnyhow(specifier: string, importer: string, kind: ImportKind): Resolved | undefined {
  const { lenient, tsconfig } = resolversFor(kind);
  const byPaths = (): Resolved | undefined => resolvedOf(tsconfig.resolveFileSync(importer, specifier));
  const leniently = (as: ResolverFactory): Resolved | undefined =>
    resolvedOf(as.sync(dirname(importer), specifier));
  return (
    (isTypeScript(importer) ? byPaths() : resolveAsNode(specifier, importer, kind)) ??
    leniently(lenient) ??
    byPaths() ??
    // A package may offer only one of the two kinds.
    leniently(resolversFor(kind === "import" ? "require" : "import").lenient)
  );
}

/** The options of the tsconfig that covers a file. A tsconfig that cannot be read counts as none. */
export function compilerOptionsFor(path: string): TsconfigCompilerOptions {
  try {
    return remembered(
      ["tsconfig", path],
      () => resolversFor("import").tsconfig.findTsconfigSync(path)?.tsconfig.compilerOptions ?? {},
    );
  } catch {
    return {};
  }
}

/** Makes the next look-ups see the files as they are now. */
export function forgetResolved(): void {
  memo.clear();
  for (const { node } of Object.values(resolvers)) node.clearCache();
}

function resolvedOf({ path, packageJsonPath, moduleType }: ResolveResult): Resolved | undefined {
  // `paths` may point at declarations, which hold no code.
  if (!path || /\.d\.[cm]?ts$/.test(path)) return undefined;
  return {
    path: path.replace(/(?<=\.\w+)\?[^/]*$/, ""),
    manifest: packageJsonPath,
    isCommonJs: moduleType === "commonjs",
  };
}
