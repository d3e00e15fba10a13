// The XML kernel (AssemblyScript).
export * from "../cells/exports.as";
export { recordEnd } from "./frame.as";
export { nameAddress, names } from "./names.as";
export { beginTokens, tokenize, tokensEnd } from "./tokenize.as";
