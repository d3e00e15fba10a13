/** A notice that a test neither handles nor expects fails the run, which keeps a passing one quiet. */
process.on("warning", (warning) => {
  if (warning.name === "InputFormatWarning") throw warning;
});
