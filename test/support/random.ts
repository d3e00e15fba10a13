import { vi } from "vitest";

/** A seeded generator, so that a failure names the seed that repeats it. */
export function random(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const below = (limit) => {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) % limit;
  };
  const pick = (choices) => choices[below(choices.length)];
  const list = (most, make) => Array.from({ length: below(most + 1) }, (_, index) => make(index));
  const text = (most, pieces) => list(most, () => pick(pieces)).join("");

  /** Inserts, deletes or overwrites a few bytes, or cuts the end off. */
  function mutate(content, pieces) {
    let bytes = Buffer.from(content);
    for (let edits = 1 + below(2); edits > 0; edits--) {
      const at = below(bytes.length + 1);
      const added = Buffer.from(below(3) ? pick(pieces) : "");
      const removed = below(12) ? below(3) : bytes.length;
      bytes = Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)]);
    }
    return bytes;
  }
  return { below, pick, list, text, mutate };
}

/**
 * Runs a property for each of `count` seeds. `INPUTFORMAT_SEED` moves the first seed, and
 * `INPUTFORMAT_FUZZ_SECONDS` goes on for that long in place of `count`.
 */
export async function forSeeds(count, property) {
  const first = Number(process.env.INPUTFORMAT_SEED ?? 1);
  const until = Date.now() + 1000 * Number(process.env.INPUTFORMAT_FUZZ_SECONDS);
  for (let seed = first; until ? Date.now() < until : seed < first + count; seed++) {
    // A spy keeps every call, which would fill the heap in a long run.
    vi.clearAllMocks();
    try {
      await property(random(seed));
    } catch (error) {
      error.message = `seed ${seed}: ${error.message}`;
      throw error;
    }
  }
}
