/** Lays out rows of text for a terminal. */
const BORDERS =
  "top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid";

/** Lays rows out in columns, with numbers to the right. */
export async function table(head: string[], rows: (string | number)[][]): Promise<string> {
  const { default: Table } = await import("cli-table3");
  const layout = new Table({
    head,
    chars: { ...Object.fromEntries(BORDERS.split(" ").map((name) => [name, ""])), middle: "  " },
    colAligns: head.map((_, column) =>
      /^[\d./]+( ?[%a-z]+)?$/i.test(String(rows[0]?.[column])) ? "right" : "left",
    ),
    style: { head: [], border: [], "padding-left": 0, "padding-right": 0 },
  });
  for (const row of rows) layout.push(row);
  return `${layout.toString().replace(/ +$/gm, "")}\n`;
}

/** Keeps control characters in a file's name or content from acting on the terminal. */
export function printable(text: string): string {
  return text.replace(
    /[^\P{Cc}\n]/gu,
    (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`,
  );
}
