/**
 * What the resolver and the transformer have answered. The calling thread sends this to its workers,
 * which then need not load either: that would be a fifth of their start-up.
 */
export type Memo = Map<string, unknown>;

export const memo: Memo = new Map();

/** `question` must hold all that the answer depends on, apart from the state of the disk. The answer must be plain data. */
export function remembered<T>(question: unknown[], answer: () => T): T {
  const key = JSON.stringify(question);
  if (!memo.has(key)) memo.set(key, answer());
  return memo.get(key) as T;
}
