/**
 * Generates the loop that builds each record of a run and hands it to a job's `map`. Its reference is a
 * `Builder`, whose records a job maps one by one.
 */
import type { Consumer } from "@inputformat/core";

/** How a loop goes through a run. Each member is source code, which sees the number `row`. */
interface LoopSource {
  /** What is declared before the loop. It sees `source`. */
  setUp: string;
  /** The run ends at the first row that fails this. */
  test: string;
  /** What is declared for each row. */
  each: string;
  offset: string;
  /** How much `row` grows. */
  stride: number;
}

/** Maps the rows from `row` on, and gives the first that it has left. */
export type Loop<Source> = (
  source: Source,
  row: number,
  last: number,
  consumer: Consumer,
  refuse: Refuse,
) => number;

/** Takes what was thrown while a row's value was built, which ends the run. */
type Refuse = (thrown: unknown, row: number) => void;

/** V8 compiles a loop twice if it gets hot in the middle of a long call, so the first calls are short. */
const SHORT_RUNS = 400;
const SHORT_RUN = 200;

/** `value` may call `helpers` by name. Gives `undefined` if Node has code generation turned off. */
export function compileLoop<Source>(
  value: string,
  { setUp, test, each, offset, stride }: LoopSource,
  helpers: Record<string, unknown>,
): Loop<Source> | undefined {
  // V8 may optimise this during its first call, and would give that up at any sum or comparison after the loop.
  const code = `function mapRows(source, row, last, consumer, refuse) {
    const { job, emit, state, output, path, start: top } = consumer;
    let isBuilt = false;
    ${setUp};
    try {
      for (; row < last && ${test}; row += ${stride}) {
        isBuilt = false;
        ${each};
        const place = ${offset};
        const key = place === top ? 0 : place;
        const value = ${value};
        isBuilt = true;
        const returned = job.map({ key, value, path }, emit, state);
        if (output.isFull === true || (returned !== undefined && typeof returned?.then === "function"))
          return consumer.stopAt(place, { returned }), ~row;
      }
    } catch (thrown) {
      return isBuilt ? consumer.stopAt(${offset}, { thrown }) : refuse(thrown, row), ~row;
    }
    return row;
  }`;
  const mapRows = compile<Loop<Source>>(code, helpers);
  if (!mapRows) return undefined;
  let shortRuns = SHORT_RUNS;
  return (source, first, last, consumer, refuse) => {
    consumer.isMapping = true;
    try {
      let found = first;
      for (let end = first; found === end && end < last; ) {
        end = shortRuns-- > 0 ? Math.min(last, end + SHORT_RUN * stride) : last;
        found = mapRows(source, found, end, consumer, refuse);
      }
      const row = found < 0 ? ~found : found;
      consumer.count += ((row - first) / stride) | 0;
      return found < 0 ? row + stride : row;
    } finally {
      consumer.isMapping = false;
    }
  };
}

/** Evaluates a function's source, which may use `helpers` by name. Gives `undefined` if Node has code generation turned off. */
export function compile<F>(code: string, helpers: Record<string, unknown>): F | undefined {
  try {
    return new Function(...Object.keys(helpers), `return ${code}`)(...Object.values(helpers));
  } catch (error) {
    if (error instanceof EvalError) return undefined;
    throw error;
  }
}
