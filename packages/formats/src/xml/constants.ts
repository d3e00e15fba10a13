/** What the XML kernel and JavaScript agree on. Both compile this file. */

/** The tokens that are not the number of an element's name: a cell of text, and the end of an element. */
export const TEXT = -1;
export const END = -2;
