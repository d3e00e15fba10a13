/** Random XML. */
const NAMES = ["r", "r", "r", "p:r", "rr", "a", "é", "a-long_element.name"];
const TEXT = [
  "x",
  "X",
  "12",
  " ",
  "\n",
  "\r\n",
  "\r",
  "\t",
  ">",
  "]",
  "/",
  "é",
  "雪",
  "，",
  "🌱",
  "&amp;",
  "&lt;",
  "&quot;",
  "&#32;",
  "&#xD;",
  "&#x1F331;",
  "enough text to fill a vector",
];
const RARE = ["<!-- <r> - -->", "<?pi </r> ?>", "<!---->", "<?p.1?>", "<__proto__/>", "<🌱 __proto__='1'/>"];
export const DAMAGE = [
  "<",
  ">",
  "&",
  '"',
  "'",
  "/",
  "=",
  " ",
  "]]>",
  "--",
  "<r>",
  "</r>",
  "<r/>",
  "&#0;",
  "&#xFFFE;",
  "&no;",
  "\u0001",
  "\uffff",
  "1",
  ' a="1"',
  "<?xml ?>",
  [0xff],
];

export function element(random, depth = 0, rare = RARE) {
  const { below, pick, list, text } = random;
  const name = pick(NAMES);
  const attributes = [...new Set(list(3, () => pick(NAMES)))]
    .map(
      (key) =>
        `${pick([" ", "\n "])}${key}${pick(["=", " = "])}${below(2) ? `"${text(4, [...TEXT, "'"])}"` : `'${text(4, [...TEXT, '"'])}'`}`,
    )
    .join("");
  if (below(5) === 0) return `<${name}${attributes}${pick(["", " "])}/>`;
  const child = () => {
    const kind = below(depth > 2 ? 10 : 24);
    if (kind === 0) return pick(rare);
    if (kind < 3) return `<![CDATA[${text(3, [...TEXT, "<r>", "</r>", "&"])}]]>`;
    return kind < 10 ? text(3, below(2) ? TEXT : [" ", "\n"]) : element(random, depth + 1, rare);
  };
  return `<${name}${attributes}>${list(depth ? 4 : 9, child).join("")}</${name}${pick(["", "\n"])}>`;
}

export const document = (random) =>
  random.pick(["", '<?xml version="1.0"?>\n', "\ufeff<!-- c -->"]) +
  element(random) +
  random.pick(["", "\n", "<?pi?>"]);
