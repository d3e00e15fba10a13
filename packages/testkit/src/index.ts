/** Tools for the authors of formats. */
export { type CheckOptions, type CheckReport, checkFormat } from "./check.ts";
