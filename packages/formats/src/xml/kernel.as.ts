// The XML kernel (AssemblyScript).
export * from "../cells/exports.as";
export { addKey, beginKeys } from "../cells/keys.as";
export { beginNumbers } from "../cells/numbers.as";
export { recordEnd } from "./frame.as";
export { forgetNames, nameAddress, names } from "./names.as";
export { beginTokens, tokenize, tokensEnd } from "./tokenize.as";
