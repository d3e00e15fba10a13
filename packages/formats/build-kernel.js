// Compiles each format's kernel.as.ts to WebAssembly, and writes it beside the source as base64,
// so that a thread or a bundled app has no file to find.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import asc from "assemblyscript/asc";

const FLAGS =
  "-O3 --noAssert --enable simd --runtime stub --initialMemory 17 --use abort= --outFile kernel.wasm";

for (const folder of readdirSync("src")) {
  const source = `src/${folder}/kernel.as.ts`;
  if (!existsSync(source)) continue;
  const { error } = await asc.main([source, ...FLAGS.split(" ")], {
    stderr: process.stderr,
    // A decorator on a function is not TypeScript, so the sources keep theirs in comments.
    readFile: (name) =>
      existsSync(name) ? readFileSync(name, "utf8").replaceAll("// @inline", "@inline") : null,
    writeFile(_name, wasm) {
      const code = `export const WASM: string = "${Buffer.from(wasm).toString("base64")}";\n`;
      writeFileSync(`src/${folder}/kernel.generated.ts`, code);
    },
  });
  if (error) throw error;
}
