/** Random CSV. */
const WORDS = ["a", "12", " ", "é", "雪山", "🌱", "NA", "\\", "#", "plain words that fill a vector"];
export const MARKERS = [
  ",",
  ";",
  '"',
  '""',
  ' "',
  ' "a" b',
  "\n",
  "\r",
  "\r\n",
  "\n1,2,3\n",
  '\n"x","y"\n',
  '",\n,"',
];

/** A valid file. `scale` stretches some cells, and without `hasQuotes` there is not one quote. */
export function table(random, { delimiter, escape: escaper = '"' }, { scale = 1, hasQuotes = true } = {}) {
  const { below, pick, list, text } = random;
  const stretch = (cell) => (below(6) ? cell : cell.repeat(1 + below(scale)));
  const quote = (cell) =>
    `"${cell.replace(escaper === '"' ? /"/g : /["\\]/g, (special) => escaper + special)}"`;
  const cell = () => {
    if (hasQuotes && below(2)) return quote(stretch(text(5, [...WORDS, ...MARKERS, delimiter])));
    return stretch(text(3, hasQuotes ? [...WORDS, '5"'] : WORDS));
  };
  const width = 1 + below(4);
  const row = () =>
    Array.from({ length: width }, cell).join(delimiter) + pick(["\n", "\n", "\r\n", "\r", "\n\n"]);
  return list(25, row)
    .join("")
    .slice(0, below(4) ? undefined : -1);
}
