/** The values of one column for a batch of rows, in a form that needs no object for a number or a dictionary's entry. */

/** Each column's reader has one vector, whose content holds until its next batch. */
export class Vector {
  /** In a column of numbers, each row's value. NaN stands for one that is in `values`, such as null or a BigInt. */
  readonly numbers: Float64Array;
  /** For each row, the index of its value in `values`. */
  readonly codes: Int32Array;
  values: unknown[] = [];
  /** This is `values` if that is a dictionary. Its strings are no slices of longer ones, so a fold may keep them without a copy. */
  hints: unknown[] = [];

  constructor(mostRows: number) {
    this.numbers = new Float64Array(mostRows);
    this.codes = new Int32Array(mostRows);
  }
}

export interface ColumnReader {
  /** How many rows `take` may be asked for. When there are none, `turnPage` comes first. */
  readonly rowsAtHand: number;
  turnPage(): Promise<void>;
  take(rows: number): Vector | Promise<Vector>;
}
