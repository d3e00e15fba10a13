// FASTQ has four lines for each read. A line of qualities may start with @ too, so a reader that
// looks for the next @ after a cut can be fooled. This one only says how to read from the top.
import { defineFormat } from "inputformat";

export default defineFormat({
  isText: true,
  frame(bytes, start, atEnd) {
    let end = start;
    for (let line = 1; line <= 4; line++) {
      const next = bytes.indexOf(0x0a, end) + 1;
      // The last line may have no line end, and empty lines may follow it.
      if (next === 0) return atEnd && line === 4 && end < bytes.length ? bytes.length : undefined;
      if (line === 1 && bytes[start] <= 0x0d) return next;
      end = next;
    }
    return end;
  },
  decode(bytes) {
    const [title, bases, plus, qualities] = bytes.toString().split(/\r?\n/);
    if (title === "") return undefined;
    if (title[0] !== "@" || plus[0] !== "+" || bases.length !== qualities.length)
      throw new Error("this is not a FASTQ read");
    return { id: title.slice(1), bases, qualities };
  },
});
