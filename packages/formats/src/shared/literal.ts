/** A user's name as a key in generated code. It enters only as a JSON string, so it stays text. */
export function propertyKey(name: string): string {
  // Unless it is computed, this key would set the prototype.
  return name === "__proto__" ? '["__proto__"]' : JSON.stringify(name);
}
