// The JSON kernel (AssemblyScript).
export * from "../cells/exports.as";
export { findLines, lineCount } from "../text/lines.as";
export { hasLongInteger, valueEnd } from "./frame.as";
export { matchAll } from "./match.as";
