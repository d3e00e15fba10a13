/** What the parsers of printed listings share. */
import { InputError, quoted } from "@inputformat/core";
import type { Listing } from "../listed.ts";

/** A program's way to print a listing. */
export interface ListingKind {
  /** Matches a line that only this kind has. */
  sign: RegExp;
  parse(lines: Line[]): Listing;
}

export interface Line {
  text: string;
  /** Lines are counted from 1. */
  number: number;
}

/** `dfs.blocksize`, for a listing that does not show it. */
export const HDFS_BLOCK_SIZE: number = 128 * 2 ** 20;

export function badLine({ text, number }: Line, remedy: string): InputError {
  return new InputError("BAD_LISTING", `This line cannot be understood: ${quoted(text, 120)}. ${remedy}.`, {
    line: number,
  });
}
