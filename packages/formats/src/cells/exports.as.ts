// What every kernel exports for kernel.ts (AssemblyScript).
export { tuneForArm } from "./masks.as";
export { clearPool, poolEntry, poolSize } from "./pool.as";
export { asciiLength, begin, usesNarrow, wideLength } from "./strings.as";
