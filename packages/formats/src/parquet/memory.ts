/** Counts the memory that the columns of a row group take together, since a small file may stand for any amount. */
import { InputError } from "@inputformat/core";
import { noRoom, roomForValues } from "../shared/room.ts";

/** Pages that expand by no more than this are ordinary, however many columns there are. */
const USUAL_GROWTH = 64;

export class GroupMemory {
  /** About how many bytes the values of the current batch take. `readRowGroup` resets this after each batch. */
  valueBytes = 0;
  /** The most bytes that one page may have. */
  readonly limit: number;
  readonly #room = roomForValues();
  readonly #roomForPages: number;
  #pageBytes = 0;

  constructor(limit: number, storedBytes: number) {
    this.limit = limit;
    this.#roomForPages = 2 * limit + USUAL_GROWTH * storedBytes;
  }

  addValues(bytes: number): void {
    this.valueBytes += bytes;
    if (this.valueBytes > this.#room) throw noRoom();
  }

  /** `bytes` is negative for a page that is done with. */
  addPage(bytes: number): void {
    this.#pageBytes += bytes;
    if (this.#pageBytes <= this.#roomForPages) return;
    throw new InputError(
      "RECORD_TOO_LARGE",
      `The pages that are open here claim ${this.#pageBytes} bytes together. Read fewer columns with \`fields\`, or raise \`maxRecordBytes\`.`,
    );
  }
}
