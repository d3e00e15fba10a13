import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The path of a program from outside npm. Tests skip without it, except in CI, where they must run. */
export function findProgram(name) {
  const folders = [...process.env.PATH.split(delimiter), "/usr/sbin"];
  const path = folders.map((folder) => join(folder, name)).find(existsSync);
  if (!path && process.env.CI) throw new Error(`${name} is not installed`);
  if (!path) console.warn(`Skipping the tests that need ${name}, which is not installed.`);
  return path;
}
