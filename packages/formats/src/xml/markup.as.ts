// The bytes that mean something in XML (AssemblyScript).
import { CR, INPUT, LF } from "../cells/layout";
import { byteAt } from "../cells/strings.as";

export const TAB: u32 = 0x09;
export const BANG: u32 = 0x21;
export const AMPERSAND: u32 = 0x26;
export const SLASH: u32 = 0x2f;
export const LESS: u32 = 0x3c;
export const EQUALS: u32 = 0x3d;
export const GREATER: u32 = 0x3e;
export const QUESTION: u32 = 0x3f;
export const BRACKET: u32 = 0x5d;

// @inline
export function isSpace(byte: u32): bool {
  return byte === 0x20 || byte === LF || byte === TAB || byte === CR;
}

// @inline
export function endsName(byte: u32): bool {
  return byte <= 0x20 || byte === SLASH || byte - LESS <= GREATER - LESS;
}

// @inline
export function sameBytes(a: usize, b: usize, length: u32): bool {
  let done: u32 = 0;
  for (; done + 8 < length; done += 8) if (load<u64>(a + done) !== load<u64>(b + done)) return false;
  return (load<u64>(a + done) ^ load<u64>(b + done)) << (<u64>(64 - 8 * (length - done))) === 0;
}

// @inline
export function startsCdata(index: u32): bool {
  // "<![C", "DATA" and "["
  return (
    load<u32>(index, INPUT) === 0x435b213c &&
    load<u32>(index + 4, INPUT) === 0x41544144 &&
    byteAt(index + 8) === 0x5b
  );
}
