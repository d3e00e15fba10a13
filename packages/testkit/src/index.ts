export { type CheckOptions, type CheckReport, checkFormat } from "./check.ts";
