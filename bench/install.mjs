// Installs the peers. npm skips Polars's binary on Node 20, whose `engines` it does not meet, so that is asked for by name.
import { execSync } from "node:child_process";

const POLARS_VERSION = "0.26.1";
const binary = `${process.platform}-${process.arch}${{ linux: "-gnu", win32: "-msvc" }[process.platform] ?? ""}`;
const npm = (args) => execSync(`npm ${args} --silent`, { cwd: import.meta.dirname, stdio: "inherit" });

npm("ci");
npm(`install --no-save nodejs-polars@${POLARS_VERSION} nodejs-polars-${binary}@${POLARS_VERSION}`);
