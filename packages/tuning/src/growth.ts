/** Makes up the input as it might be tomorrow, to see whether a plan still holds then. */
import { type BlockLocation, type FileStatus, totalLength } from "@inputformat/core";
import { type Survey, sum } from "./survey.ts";

/** With at least this many small files, or large ones, their number grows. With fewer, each gets longer. */
const MANY = 20;

/** The same input, `factor` times as large. New blocks lie where old ones do. */
export function grown(survey: Survey, factor: number): Survey {
  const isSmall = ({ length, blockSize }: FileStatus): boolean => length < blockSize;
  const small = { count: sum(survey.files, (file) => Number(isSmall(file))), seen: 0 };
  const large = { count: survey.files.length - small.count, seen: 0 };
  const files: FileStatus[] = [];
  const blocks = new Map<string, BlockLocation[]>();
  const whole = new Set(survey.whole);
  for (const file of survey.files) {
    const kind = isSmall(file) ? small : large;
    const located = survey.blocks.get(file.path) ?? [];
    if (kind.count < MANY) {
      const longer = { ...file, length: Math.round(file.length * factor) };
      files.push(longer);
      blocks.set(file.path, blocksLike(located, longer));
      continue;
    }
    // Files are dropped or doubled at even steps. A copy's name ends in NUL, as no real one does.
    const copies = Math.round((kind.seen + 1) * factor) - Math.round(kind.seen * factor);
    kind.seen++;
    for (const copy of [file, { ...file, path: `${file.path}\0` }].slice(0, copies)) {
      files.push(copy);
      blocks.set(copy.path, located);
      if (whole.has(file.path)) whole.add(copy.path);
    }
  }
  return { ...survey, files, blocks, whole, bytes: totalLength(files) };
}

function blocksLike(located: BlockLocation[], { length, blockSize }: FileStatus): BlockLocation[] {
  return Array.from({ length: located.length && Math.ceil(length / blockSize) }, (_, index) => ({
    ...located[index % located.length],
    offset: index * blockSize,
    length: Math.min(blockSize, length - index * blockSize),
  }));
}
