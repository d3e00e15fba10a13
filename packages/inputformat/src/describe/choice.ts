/** How the command line chooses a format, without loading the rest of `describe`. */
export * from "./entries.ts";
export { formatBySignature, glanceAt, LOOK_BYTES } from "./sample.ts";

export const loadMixedInput = (): Promise<typeof import("./mixed-input.ts")> => import("./mixed-input.ts");
