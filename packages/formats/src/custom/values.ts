/** Checks what the functions of a custom format give, where a slip would lose records in silence. */
import { inspect } from "node:util";

/** A result that a user's function may not give. Its message is worded to follow the function's name. */
export class WrongResult extends Error {
  constructor(given: unknown, wanted: string) {
    super(
      `gave ${inspect(given, { depth: 1, maxStringLength: 40, maxArrayLength: 4, breakLength: Infinity })}. It must ${wanted}`,
    );
  }
}

/** Throws unless a result is a sequence of values. A string and a Buffer can be iterated too, but are meant as one value. */
export function checkValues<T>(given: T): T {
  const isIterable =
    typeof given === "object" &&
    given !== null &&
    (Symbol.iterator in given || Symbol.asyncIterator in given);
  if (isIterable && !Buffer.isBuffer(given)) return given;
  throw new WrongResult(given, "be a generator, or give an array");
}
