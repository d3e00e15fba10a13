import { afterAll } from "vitest";
import { removeFolders } from "./scratch.ts";

/** A notice that a test neither handles nor expects fails the run, which keeps a passing one quiet. */
function failOnNotice(warning) {
  if (warning.name === "InputFormatWarning") throw warning;
}

process.on("warning", failOnNotice);
afterAll(() => {
  process.off("warning", failOnNotice);
  removeFolders();
});
