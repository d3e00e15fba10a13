// The seeded generator behind every input.
let state;

export function reseed() {
  state = 2654435761;
}

export function below(limit) {
  state ^= state << 13;
  state ^= state >>> 17;
  state ^= state << 5;
  return (state >>> 0) % limit;
}
