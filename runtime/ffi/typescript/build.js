// Builds the C library as wasm, and puts it in dist/ with the licences.

import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { join } from "node:path";

const TARGET = "wasm32-unknown-unknown";
const here = import.meta.dirname;

const build = `rustc --locked -p sendtable-ffi --crate-type cdylib --target ${TARGET} --profile wasm`;
// The linker otherwise pads every index and address to five bytes.
const link = ["--", "-Clink-arg=--compress-relocations"];
execFileSync("cargo", [...build.split(" "), ...link], { stdio: "inherit" });

/** @type {unknown} */
const metadata = JSON.parse(
  execFileSync("cargo", ["metadata", "--format-version=1", "--no-deps"], { encoding: "utf8" }),
);
const target = /** @type {{ target_directory: string }} */ (metadata).target_directory;
copyFileSync(join(target, TARGET, "wasm/sendtable_ffi.wasm"), join(here, "dist/sendtable.wasm"));
for (const licence of ["LICENSE-APACHE", "LICENSE-MIT"]) {
  copyFileSync(join(here, "../../..", licence), join(here, "dist", licence));
}
