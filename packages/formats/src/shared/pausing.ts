/** A scanner for formats in which one chunk may hold more records than memory does. */
import type { Chunk, Scanner, Sink } from "@inputformat/core";

/** `Scanner.scan` as a generator, which yields when it has given the sink enough for now. */
type PausingScan<K, V> = (chunk: Chunk, sink?: Sink<K, V>) => Generator<void, number>;

export class PausingScanner<K, V> implements Scanner<K, V, null> {
  readonly #start: PausingScan<K, V>;
  #paused: Generator<void, number> | undefined;

  constructor(start: PausingScan<K, V>) {
    this.#start = start;
  }

  get isPaused(): boolean {
    return this.#paused !== undefined;
  }

  scan(chunk: Chunk, sink?: Sink<K, V>): number {
    const scan = this.#paused ?? this.#start(chunk, sink);
    const { done, value } = scan.next();
    this.#paused = done ? undefined : scan;
    return value ?? 0;
  }

  state(): null {
    return null;
  }
}
