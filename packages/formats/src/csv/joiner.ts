/** How `compact` joins CSV files: under one header, and without their titles and footers. */
import type { Joiner } from "../shared/entry.ts";
import type { CsvHeader } from "./head.ts";
import type { CsvOptions } from "./options.ts";

export const csvJoiner: Joiner = {
  // A row of bare delimiters may be a row of nulls to whoever reads the result, so it is copied.
  forCopying: (given: CsvOptions) => ({ emptyRows: "keep", ...given }),
  forJoined: (given: CsvOptions) => ({
    ...given,
    // `skipRows: 0` stays, since it says that the first row is no title, and the joined file starts with that row too.
    skipRows: given.skipRows ? undefined : given.skipRows,
    skipAfterHeader: undefined,
    skipFooter: undefined,
  }),
  layoutOf: ({ top, delimiter, shape, trim, hasTrailingDelimiter }: CsvHeader) => ({
    kind: JSON.stringify([
      top.map((line) => line.toString("latin1")),
      delimiter,
      shape.width,
      trim,
      hasTrailingDelimiter,
    ]),
    top,
  }),
};
