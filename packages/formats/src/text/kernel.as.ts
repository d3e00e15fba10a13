// The text kernel (AssemblyScript).
export * from "../cells/exports.as";
export { findLines, lineCount } from "./lines.as";
