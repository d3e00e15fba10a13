/** Tells a read's census which optional fields the records of JSON and XML have. */
import {
  type Census,
  type Chunk,
  type Field,
  InputError,
  type Presence,
  publicPath,
  type Scanner,
  type Sink,
} from "@inputformat/core";

/** Names are taken from the records that start in this many bytes, unless those come to more than the larger size. */
const SAMPLE_BYTES = 2 ** 14;
const LARGEST_SAMPLE = 2 ** 20;
const DEEPEST_NAME = 4;

/** How to learn what the records of a file do have. */
interface WholeRecords<S> {
  path: string;
  /** A scanner that ignores the fields. */
  scanner(state: S): Scanner<unknown, unknown, S>;
  /** The steps that lead into a value, with what each finds. */
  membersOf(value: never): [step: string, member: unknown][];
}

/** Makes the fields that `mayBeAbsent` note whether records have them. */
export function watched(fields: Field[], mayBeAbsent: (field: Field) => boolean): Field[] {
  return fields.map((field) =>
    mayBeAbsent(field) && !field.mayLack
      ? { ...field, presence: { isFound: false, isLacking: false } }
      : field,
  );
}

/** Scans are synchronous, so the readers of one format can share the marks on its fields. */
export function withCensus<S>(
  scanner: Scanner<number, unknown, S>,
  fields: Field[] | undefined,
  whole: WholeRecords<S>,
): Scanner<number, unknown, S> {
  let unseen = fields?.filter(({ presence }) => presence) as (Field & { presence: Presence })[];
  if (!unseen?.length) return scanner;

  function scanAndCount(chunk: Chunk, sink: Sink<number, unknown>, census: Census): number {
    const state = census.sample ? undefined : structuredClone(scanner.state());
    for (const { presence } of unseen) presence.isFound = presence.isLacking = false;
    const consumed = scanner.scan(chunk, sink);
    for (const { name, presence } of unseen) {
      if (presence.isFound) census.found.add(name);
      else if (presence.isLacking) census.lacking.add(name);
      if (census.sample || presence.isFound || !presence.isLacking) continue;
      const bytes = Buffer.from(chunk.bytes.subarray(0, consumed <= LARGEST_SAMPLE ? consumed : 0));
      const start = { bytes, offset: chunk.offset, stop: Math.min(bytes.length, SAMPLE_BYTES), atEnd: true };
      census.sample = () => ({ path: publicPath(whole.path), names: namesIn(start, state as S, whole) });
    }
    return consumed;
  }
  return {
    state: () => scanner.state(),
    finish: (offset, sink) => scanner.finish?.(offset, sink),
    scan(chunk, sink) {
      const census = sink?.census;
      if (census) unseen = unseen.filter(({ name }) => !census.found.has(name));
      return census && unseen.length > 0 ? scanAndCount(chunk, sink, census) : scanner.scan(chunk, sink);
    },
  };
}

function namesIn<S>(chunk: Chunk, state: S, { scanner, membersOf }: WholeRecords<S>): string[] {
  const names = new Set<string>();
  function add(value: unknown, steps: string[]): void {
    const members = steps.length < DEEPEST_NAME ? membersOf(value as never) : [];
    for (const [step, member] of members) add(member, [...steps, step]);
    if (members.length === 0 && steps.length > 0)
      names.add(JSON.stringify(steps.some((step) => step.includes(".")) ? steps : steps.join(".")));
  }
  const record = (_: unknown, value: unknown): void => add(value, []);
  try {
    if (chunk.stop > 0) scanner(state).scan(chunk, { record, keyed: record, bad() {}, notice() {} });
  } catch (error) {
    // The copy of the bytes ends where the scan did, which this scanner may take for damage.
    if (!(error instanceof InputError)) throw error;
  }
  return [...names];
}
