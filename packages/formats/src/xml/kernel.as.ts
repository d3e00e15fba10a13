// The XML kernel (AssemblyScript).
export { asciiLength, begin, wideLength } from "../shared/strings.as";
export { recordEnd } from "./frame.as";
export { nameAddress, names } from "./names.as";
export { beginTokens, tokenize, tokensEnd } from "./tokenize.as";
