/** What the JSON kernel and JavaScript agree on. Both compile this file. */

/** In place of where a value ends: it nests deeper than is allowed. */
export const TOO_DEEP = -2;
export const MOST_TEMPLATES = 8;
/** The room for each template, from `FORMAT_TABLES` up. */
export const TEMPLATE_SIZE = 8192;
