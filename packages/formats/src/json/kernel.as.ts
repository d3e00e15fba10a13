// The JSON kernel (AssemblyScript).
export { tuneForArm } from "../shared/masks.as";
export { clearPool, poolEntry, poolSize } from "../shared/pool.as";
export { asciiLength, begin, wideLength } from "../shared/strings.as";
export { hasLongInteger, valueEnd } from "./frame.as";
export { matchAll, templateAddress } from "./match.as";
