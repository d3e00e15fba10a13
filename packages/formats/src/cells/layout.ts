/**
 * What kernels and JavaScript agree on. Both compile this file, so it holds only plain constants.
 *
 * A kernel describes each value that it finds as a cell of two i32s:
 *
 *     (start, end)         text, as a range of the chunk read as latin1
 *     (~start, end)        text, as a range of a UTF-16 buffer into which the kernel has transcoded it
 *     (…, end | RAW)       either of those, holding JSON that is still to be parsed
 *     (number, POOLED)     an entry of the pool: null, false, true, or a short string that repeats
 *     (value, INTEGER)     a small integer
 */
export const RAW = 0x40000000;
export const POOLED = -1;
export const INTEGER = -2;

/** The first entries of the pool. Its strings come after them. */
export const NULL = 0;
export const FALSE = 1;
export const TRUE = 2;
export const FIRST_STRING = 3;
export const POOL_CAPACITY = 8192;
/** How many strings a column may add to the pool. */
export const POOL_BUDGET = 200;

/** Addresses in a kernel's memory: a single-byte encoding's upper half, a format's own tables, the pool, and the chunk. */
export const UPPER_HALF = 0x100;
export const FORMAT_TABLES = 0x400;
export const POOL = 0x40000;
export const INPUT = 0x80000;

export const LF = 0x0a;
export const CR = 0x0d;
/** Stands for a marker that a dialect does not have. No byte equals it. */
export const NO_BYTE = 0x100;
/** In place of where something ends: it does not end in this chunk, or the kernel leaves it to the plain scanner. */
export const INCOMPLETE = -1;
