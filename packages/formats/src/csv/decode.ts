import type { Charset } from "@inputformat/core";
import { parse } from "csv-parse/sync";
import { type Dialect, NONE } from "./framing.ts";

/** No UTF-8 text holds this byte. csv-parse needs a delimiter even for one column. */
const NO_DELIMITER = Buffer.of(0xff);

/**
 * Splits rows into cells with csv-parse. It is lenient enough to merge broken rows without a
 * word, so it is given only rows that `frameRow` has accepted.
 */
export function decodeRows(rows: string[], dialect: Dialect, charset: Charset): string[][] {
  if (rows.length === 0) return [];
  const { delimiter, quote, escape: escaper } = dialect;
  return parse(`${rows.join("\n")}\n`, {
    delimiter: delimiter ? charset.decode(delimiter) : NO_DELIMITER,
    quote: quote !== NONE && String.fromCharCode(quote),
    escape: quote !== NONE && String.fromCharCode(escaper === NONE ? quote : escaper),
    record_delimiter: "\n",
    relax_quotes: true,
    relax_column_count: true,
  });
}
