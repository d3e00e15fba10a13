/** Chooses the plans that are worth comparing. */
import { type Survey, smallFiles } from "./survey.ts";

/** What makes a plan. */
export interface PlanSettings {
  combine?: boolean;
  minSize?: number;
  maxSize?: number;
  numSplits?: number;
  minSizePerNode?: number;
  minSizePerRack?: number;
}

export interface Candidate {
  kind: "default" | "larger" | "smaller" | "combined" | "yours";
  name: string;
  settings: PlanSettings;
}

/** Below this, nobody would cut a file any finer. */
const SMALLEST_CUT = 2 ** 16;

/** The plans worth trying on a cluster of `slots` slots, simplest first. */
export function candidatesFor(survey: Survey, slots: number, given: PlanSettings): Candidate[] {
  const { files, bytes, blockSize } = survey;
  const perSlot = bytes / slots;
  const longest = files.reduce((most, { length }) => Math.max(most, length), 0);
  const multiples = (factors: number[]): number[] => factors.map((factor) => factor * blockSize);

  // Splits larger than the input divided by the slots leave slots idle. Two such sizes are kept to show that.
  const larger = multiples([2, 4, 8, 16, 64]).filter(
    (size, index) => size / 2 < longest && (index < 2 || size <= perSlot),
  );
  const smaller = [perSlot, perSlot / 2]
    .map(roundUp)
    .filter((size) => size >= SMALLEST_CUT && size < Math.min(blockSize, longest));
  const combined = multiples([1, 2]);
  if (smallFiles(survey).length > 1) {
    combined.push(...multiples([4, 16]).filter((size) => size <= perSlot));
    // A size under that of the small files themselves would only cut them up.
    const least = smallFiles(survey).reduce((most, { length }) => Math.max(most, length), 1);
    combined.push(
      ...[perSlot, perSlot / 4]
        .map((size) => roundUp(Math.max(size, least)))
        .filter((size) => size < 4 * blockSize),
    );
  }

  const candidates: Candidate[] = [
    { kind: "default", name: "default", settings: {} },
    ...larger.map(
      (minSize): Candidate => ({ kind: "larger", name: `min ${sizeFlag(minSize)}`, settings: { minSize } }),
    ),
    ...smaller.map(
      (maxSize): Candidate => ({ kind: "smaller", name: `max ${sizeFlag(maxSize)}`, settings: { maxSize } }),
    ),
    ...combined
      .sort((a, b) => a - b)
      .map(
        (maxSize): Candidate => ({
          kind: "combined",
          name: `combine ${sizeFlag(maxSize)}`,
          settings: { combine: true, maxSize },
        }),
      ),
  ];
  return flagsOf(given).length > 0
    ? [...candidates, { kind: "yours", name: "yours", settings: given }]
    : candidates;
}

/** The flags that make `plan` and `run` use these settings. */
export function flagsOf({
  combine,
  minSize,
  maxSize,
  numSplits,
  minSizePerNode,
  minSizePerRack,
}: PlanSettings): string[] {
  const sizes = {
    "--min-size": minSize,
    "--max-size": maxSize,
    "--min-size-per-node": minSizePerNode,
    "--min-size-per-rack": minSizePerRack,
  };
  return [
    ...(combine ? ["--combine"] : []),
    ...Object.entries(sizes).flatMap(([flag, size]) => (size === undefined ? [] : [flag, sizeFlag(size)])),
    ...(numSplits === undefined ? [] : ["--num-splits", String(numSplits)]),
  ];
}

/** An exact size, in the largest unit that divides it. */
function sizeFlag(bytes: number): string {
  const power = [4, 3, 2, 1].find((exponent) => bytes > 0 && bytes % 1024 ** exponent === 0) ?? 0;
  return `${bytes / 1024 ** power}${["", "K", "M", "G", "T"][power]}`;
}

/** A size at most a tenth larger that is short to write. */
function roundUp(bytes: number): number {
  const unit = [2 ** 30, 2 ** 20, 2 ** 10].find((size) => bytes >= size * 10) ?? 1;
  return Math.max(Math.ceil(bytes / unit) * unit, 1);
}
