/** Random JSON. */
const TEXT = ["a", '"', "\\", "\\\\", "]", "},{", "[", "\n", "é", "🌱", "__proto__", "twenty plain letters"];
export const DAMAGE = [
  '"',
  "\\",
  ",",
  ":",
  "[",
  "]",
  "{",
  "}",
  " ",
  "\n",
  "x",
  "0",
  "-",
  ".",
  "null",
  "\u0001",
  [0xff],
];

export function value(random, depth = 0) {
  const { below, pick, list, text } = random;
  const kind = below(depth > 3 ? 2 : 4);
  if (kind === 0) return pick([null, true, false, 0, -1.5e-7, 12345678, 0.1234567890123456]);
  if (kind === 1) return text(12, TEXT);
  if (kind === 2) return list(3, () => value(random, depth + 1));
  return Object.fromEntries(list(3, () => [text(2, TEXT), value(random, depth + 1)]));
}

export const print = (random, data) => JSON.stringify(data, null, random.pick([0, 0, 1, "\t"]));

/** Scalars as text, with spellings that JSON.stringify never makes. */
export const SCALARS =
  String.raw`0 -0 7 -12 999999999 2147483648 1.5 -0.0e+1 1E400 true false null "" "a" "é🌱" "\u00e9\ud83c" "\b\f\n\r\t\/\"\\" "seventeen_letters" [] [1,{"a":"]"}] {} {"z":1}`.split(
    " ",
  );
export const NEAR_MISSES =
  String.raw`01 - 1. .5 1e 1e+ +1 tru falsy nul "\x" "\u00g0" "\u00 [1,] {"a"} [} '' 1,1`.split(" ");
