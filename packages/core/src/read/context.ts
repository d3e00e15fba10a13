/** What the library itself asks of a reader, beyond the options that users give. */
import type { Content } from "../content/content.ts";
import type { Census } from "./census.ts";
import type { Piece, PieceBytes } from "./piece.ts";
import type { Head } from "./syntax.ts";

/** One side of a cut inside a file. */
export interface Seam {
  path: string;
  cut: number;
  /** Whether the split that reports it starts or ends at the cut. */
  side: "start" | "end";
  /** The first place from the cut on where no record is under way. */
  offset: number;
  /** On the `start` side, where the split ends. */
  end?: number;
}

interface ReadContext {
  /** Told where reading starts and stops at each cut. */
  onSeam?(seam: Seam): unknown;
  /** Told of each file's head, before its records. */
  onHead?(head: Head<unknown, unknown>, content: Content): void;
  /** Told which optional fields the records have. */
  census?: Census;
  /** Whether to keep what `Origin.sourceOf` needs. */
  keepsRanges?: boolean;
  /** Whether no position will be asked for, which saves counting. */
  skipsPositions?: boolean;
  /** Whether to leave the lines of bad records to the caller, since finding one takes a read from the top. */
  leavesLines?: boolean;
  /** Whether the split was planned by the very same format, perhaps in another thread. */
  isOwnPlan?: boolean;
  /** The piece to read in place of the split, whose content another thread decodes. */
  piece?: Piece & PieceBytes;
  /** For a reader that decodes its whole split, the size after which it stops until `Origin.nextPiece`. */
  pieceSize?: number;
}

/** The context travels in the options under a symbol, so a subclass passes it on unawares. */
const CONTEXT = Symbol("context");
const NONE: ReadContext = {};

export function contextOf(options: object): ReadContext {
  return (options as { [CONTEXT]?: ReadContext })[CONTEXT] ?? NONE;
}

/** Whether the library made these options. */
export function hasContext(options: object): boolean {
  return CONTEXT in options;
}

/** Gives new options their context. They are not copied, since a new shape would have V8 compile the reader again. */
export function withContext<Options extends object>(options: Options, context: ReadContext): Options {
  (options as { [CONTEXT]?: ReadContext })[CONTEXT] = context;
  return options;
}
