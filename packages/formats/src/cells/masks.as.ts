// Turns four vectors of comparisons into 64 bits (AssemblyScript).

let isArm = false;
let weightsOfEight: i64 = 0;

/** Arm has no instruction for `bitmask`, and V8's stand-in for it is long. */
export function tuneForArm(value: bool): void {
  isArm = value;
  weightsOfEight = 0x8040201008040201;
}

// @inline
function joinPairs(a: v128, b: v128): v128 {
  const even = i8x16.shuffle(a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
  return v128.or(even, i8x16.shuffle(a, b, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31));
}

/** The value of each lane's bit within its byte of a mask. As a constant, V8 would build it anew at each use. */
// @inline
export function bitWeights(): v128 {
  return i64x2.splat(weightsOfEight);
}

// @inline
export function maskOf(a: v128, b: v128, c: v128, d: v128, weights: v128): u64 {
  if (isArm) {
    const first = joinPairs(v128.and(a, weights), v128.and(b, weights));
    const quarters = joinPairs(first, joinPairs(v128.and(c, weights), v128.and(d, weights)));
    return i64x2.extract_lane(joinPairs(quarters, quarters), 0);
  }
  const low = <u32>(i8x16.bitmask(a) | (i8x16.bitmask(b) << 16));
  const high = <u32>(i8x16.bitmask(c) | (i8x16.bitmask(d) << 16));
  return <u64>low | ((<u64>high) << 32);
}
