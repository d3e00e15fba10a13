/** The function that a user would write to get at a dotted path. The peers and our jobs use the same. */
export const getterOf = (path) =>
  new Function(
    "value",
    `return value${path
      .split(".")
      .map((step) => `[${JSON.stringify(step)}]`)
      .join("")}`,
  );
