// The bytes that mean something in XML (AssemblyScript).
import { INPUT } from "../cells/layout";
import { byteAt } from "../cells/strings.as";

export const TAB: u32 = 0x09;
export const BANG: u32 = 0x21;
export const AMPERSAND: u32 = 0x26;
export const SLASH: u32 = 0x2f;
export const COLON: u32 = 0x3a;
export const SEMICOLON: u32 = 0x3b;
export const LESS: u32 = 0x3c;
export const EQUALS: u32 = 0x3d;
export const GREATER: u32 = 0x3e;
export const QUESTION: u32 = 0x3f;
export const BRACKET: u32 = 0x5d;

// @inline
export function endsName(byte: u32): bool {
  return byte <= 0x20 || byte === SLASH || byte - LESS <= GREATER - LESS;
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

// @inline
export function startsComment(index: u32): bool {
  return load<u32>(index, INPUT) === 0x2d2d213c;
}

/** Whether an ASCII byte may start a name. */
// @inline
export function isNameStart(byte: u32): bool {
  return (byte | 0x20) - 0x61 < 26 || byte === 0x5f || byte === COLON;
}

/** Whether an ASCII byte may stand later in a name. */
// @inline
export function isNamePart(byte: u32): bool {
  return isNameStart(byte) || byte - 0x30 < 10 || byte === 0x2d || byte === 0x2e;
}
