// Input that is no file: a range of keys such as "1-1000000", as the ids of a table might be.
// inputformat count 1-1000000 --format examples/key-range.format.ts
import { type InputFormat, type InputSplit, RecordReader } from "inputformat";

interface KeyRange extends InputSplit {
  first: number;
}

const keyRanges: InputFormat<number, { square: number }, KeyRange> = {
  async getSplits(input, { maxSize = 10_000 } = {}) {
    return [input].flat().flatMap((range) => {
      const [, first, last] = /^(\d+)-(\d+)$/.exec(range)?.map(Number) ?? [];
      if (!(first <= last)) throw new Error(`${range} is not a range such as 1-1000`);
      return Array.from({ length: Math.ceil((last - first + 1) / maxSize) }, (_, index) => {
        const from = first + index * maxSize;
        return { first: from, length: Math.min(maxSize, last - from + 1), hosts: [] };
      });
    });
  },
  createRecordReader({ first, length }) {
    // A real one would run a query here: WHERE id >= first AND id < first + length.
    function* rows() {
      for (let key = first; key < first + length; key++) yield { key, value: { square: key * key } };
    }
    return RecordReader.from(rows());
  },
};

export default keyRanges;
