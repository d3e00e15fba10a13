/** What the CSV kernel and JavaScript agree on. Both compile this file. */

/** The room for each of the delimiter, the comment mark and the text of null, from `FORMAT_TABLES` up. */
export const MARKER_ROOM = 1024;
