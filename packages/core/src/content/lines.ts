/** Counts lines, so that an error can name one. */
const LF = 0x0a;
const CR = 0x0d;

/** Counts the lines of bytes that arrive in pieces. LF, CRLF and CR each end one. */
export class LineCounter {
  /** The line of the next byte, from 1. */
  line = 1;
  #afterCr = false;

  add(bytes: Buffer): this {
    for (let at = bytes.indexOf(CR); at >= 0; at = bytes.indexOf(CR, at + 1)) this.line++;
    for (let at = bytes.indexOf(LF); at >= 0; at = bytes.indexOf(LF, at + 1)) {
      if (!(at === 0 ? this.#afterCr : bytes[at - 1] === CR)) this.line++;
    }
    if (bytes.length > 0) this.#afterCr = bytes[bytes.length - 1] === CR;
    return this;
  }

  copy(): LineCounter {
    const copy = new LineCounter();
    copy.line = this.line;
    copy.#afterCr = this.#afterCr;
    return copy;
  }
}
